#include "exporter/exposition/classic_buckets.h"

#include <algorithm>
#include <cmath>

#include "common/model/histogram_buckets.h"

namespace stepscope::exposition {
namespace {

// Returns how many observations in the native bucket of `bound` are known to be above it.
uint64_t CountExcess(const Series& histogram, double bound) {
  uint64_t count = 0;
  for (const BoundExcess& excess : histogram.bound_excesses) {
    if (excess.bound >= bound && GetBucketIndex(excess.bound) == GetBucketIndex(bound)) {
      count = std::max(count, excess.count);
    }
  }
  return count;
}

}  // namespace

std::vector<double> GetClassicBounds(PowersOfTwo powers) {
  std::vector<double> bounds;
  for (int power = powers.first; power <= powers.last; power += powers.stride) {
    bounds.push_back(std::ldexp(1.0, power));
  }
  return bounds;
}

std::vector<uint64_t> ComputeCumulativeCounts(const Series& histogram,
                                              std::span<const double> bounds) {
  std::vector<uint64_t> counts;
  counts.reserve(bounds.size() + 1);
  uint64_t total = histogram.zero_count;
  auto bucket = histogram.buckets.begin();
  const auto count_through = [&](int64_t last) {
    for (; bucket != histogram.buckets.end() && bucket->index <= last; ++bucket) {
      total += bucket->count;
    }
    return total;
  };
  const bool is_discrete = histogram.metric == Metric::kCustomDistribution ||
                           histogram.metric == Metric::kMemcpySize ||
                           histogram.metric == Metric::kMemsetSize;
  uint64_t previous_count = 0;
  for (const double bound : bounds) {
    const uint64_t count = count_through(
        is_discrete ? GetBucketIndex(bound) : std::lround(std::log2(bound) * kBucketsPerOctave));
    // The limit keeps the counts ascending for a segment with inconsistent excesses.
    previous_count = count - std::min(CountExcess(histogram, bound), count - previous_count);
    counts.push_back(previous_count);
  }
  counts.push_back(count_through(kMaxBucket));
  return counts;
}

}  // namespace stepscope::exposition
