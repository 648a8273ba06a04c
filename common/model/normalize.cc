#include "common/model/normalize.h"

#include <utf8cpp/utf8/unchecked.h>

#include <algorithm>
#include <iterator>
#include <tuple>

namespace stepscope::inline model {
namespace {

void ReplaceInvalidUtf8(std::string& text) {
  if (utf8::is_valid(text.begin(), text.end())) return;
  std::string valid;
  utf8::unchecked::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  text = std::move(valid);
}

// Saturates, so that the sum over all buckets fits in a signed 64-bit integer.
uint64_t AddCounts(uint64_t a, uint64_t b) { return std::min(a + b, uint64_t{1} << 51); }

// Returns false if a value has decreased, which means that the series are from different processes.
bool SubtractSeries(const Series& earlier, Series& series) {
  if (earlier.value > series.value || earlier.zero_count > series.zero_count) return false;
  series.value -= earlier.value;
  series.zero_count -= earlier.zero_count;
  for (const Bucket& bucket : earlier.buckets) {
    const auto match = std::ranges::lower_bound(series.buckets, bucket.index, {}, &Bucket::index);
    const bool found = match != series.buckets.end() && match->index == bucket.index;
    if (bucket.count > (found ? match->count : 0)) return false;
    if (found) match->count -= bucket.count;
  }
  return true;
}

auto GetSeriesIdentity(const Series& series) { return std::tie(series.metric, series.labels); }

}  // namespace

void MergeSeries(const Series& source, Series& target) {
  const bool is_gauge = GetMetricInfo(target.metric).type == MetricType::kGauge;
  target.value = is_gauge ? std::max(target.value, source.value) : target.value + source.value;
  target.zero_count = AddCounts(target.zero_count, source.zero_count);
  for (const Bucket& bucket : source.buckets) {
    auto match = std::ranges::lower_bound(target.buckets, bucket.index, {}, &Bucket::index);
    if (match == target.buckets.end() || match->index != bucket.index) {
      match = target.buckets.insert(match, {bucket.index});
    }
    match->count = AddCounts(match->count, bucket.count);
  }
  for (const BoundExcess& excess : source.bound_excesses) {
    auto match = std::ranges::find(target.bound_excesses, excess.bound, &BoundExcess::bound);
    if (match == target.bound_excesses.end()) {
      if (target.bound_excesses.size() == kMaxBoundExcesses) continue;
      match = target.bound_excesses.insert(match, {excess.bound});
    }
    match->count = AddCounts(match->count, excess.count);
  }
}

Snapshot SubtractSnapshot(const Snapshot& current, const Snapshot& earlier) {
  if (earlier.started_unix_ns != current.started_unix_ns) return current;
  Snapshot difference = current;
  for (Series& series : difference.series) {
    if (GetMetricInfo(series.metric).type == MetricType::kGauge) continue;
    const auto match =
        std::ranges::lower_bound(earlier.series, GetSeriesIdentity(series), {}, GetSeriesIdentity);
    const bool found =
        match != earlier.series.end() && GetSeriesIdentity(*match) == GetSeriesIdentity(series);
    if (found && !SubtractSeries(*match, series)) return current;
  }
  return difference;
}

void NormalizeSnapshot(Snapshot& snapshot) {
  ReplaceInvalidUtf8(snapshot.training_job);
  ReplaceInvalidUtf8(snapshot.rank);
  for (Series& series : snapshot.series) std::ranges::for_each(series.labels, ReplaceInvalidUtf8);

  std::ranges::sort(snapshot.series, {}, GetSeriesIdentity);
  std::vector<Series> distinct;
  distinct.reserve(snapshot.series.size());
  for (Series& series : snapshot.series) {
    if (!distinct.empty() && GetSeriesIdentity(distinct.back()) == GetSeriesIdentity(series)) {
      MergeSeries(series, distinct.back());
    } else {
      distinct.push_back(std::move(series));
    }
  }
  snapshot.series = std::move(distinct);
}

}  // namespace stepscope::inline model
