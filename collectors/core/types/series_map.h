// Histograms and sums by series. Counts are fractional, because estimates are weighted samples.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "collectors/core/types/name_table.h"
#include "common/model/snapshot.h"

namespace stepscope::inline types {

// metrics/series_labels.cc maps these fields to each metric's labels.
struct SeriesKey {
  Metric metric{};
  uint8_t device = 0;
  uint8_t kind = 0;
  uint8_t subkind = 0;
  NameId name = kNoName;
  uint32_t variant = 0;
  auto operator<=>(const SeriesKey&) const = default;
};

struct SeriesKeyHash {
  size_t operator()(const SeriesKey& key) const {
    const uint64_t packed_bytes = uint64_t{static_cast<uint8_t>(key.metric)} |
                                  uint64_t{key.device} << 8 | uint64_t{key.kind} << 16 |
                                  uint64_t{key.subkind} << 24;
    return (packed_bytes << 32 | key.name) + key.variant * 0x9e3779b97f4a7c15;
  }
};

// A histogram, or a counter. Not thread-safe.
class Distribution {
 public:
  void Observe(double value);
  // For a counter, which has no buckets.
  void Increase(double amount) { sum_ += amount; }
  void Add(const Distribution& other, double weight);

  double sum() const { return sum_; }
  // Rounds each bucket independently, so that every bucket stays monotonic.
  void CopyTo(Series& series) const;

 private:
  void ExtendBucketRange(int32_t first, int32_t last);

  double sum_ = 0;
  double zero_count_ = 0;
  int32_t first_bucket_ = 0;
  std::vector<double> counts_;
};

using SeriesMap = std::unordered_map<SeriesKey, Distribution, SeriesKeyHash>;

// Adds `source` times `weight` to `target`.
void MergeSeries(const SeriesMap& source, double weight, SeriesMap& target);

}  // namespace stepscope::inline types
