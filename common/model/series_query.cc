#include "common/model/series_query.h"

#include <algorithm>
#include <cmath>

#include "common/model/histogram_buckets.h"
#include "common/model/normalize.h"

namespace stepscope::inline model {

std::map<std::string, Series> SumBy(std::span<const Process> processes, Metric metric,
                                    std::initializer_list<std::string_view> labels) {
  std::map<std::string, Series> sums;
  for (const Process& process : processes) {
    for (const Series& series : process.snapshot.series) {
      if (series.metric != metric) continue;
      std::string key;
      for (const std::string_view label : labels) {
        key.append(key.empty() ? "" : ", ").append(GetLabel(series, label));
      }
      if (const auto [sum, is_new] = sums.try_emplace(key, series); !is_new) {
        MergeSeries(series, sum->second);
      }
    }
  }
  return sums;
}

std::optional<Series> SumSeries(std::span<const Process> processes, Metric metric) {
  const auto sums = SumBy(processes, metric, {});
  return sums.empty() ? std::nullopt : std::optional(sums.begin()->second);
}

double GetSampleCount(const Series& histogram) {
  uint64_t count = histogram.zero_count;
  for (const Bucket& bucket : histogram.buckets) count += bucket.count;
  return static_cast<double>(count);
}

double EstimateQuantile(const Series& histogram, double quantile) {
  const double count = GetSampleCount(histogram);
  double cumulative_count = static_cast<double>(histogram.zero_count);
  double value = 0;
  for (const Bucket& bucket : histogram.buckets) {
    if (cumulative_count >= quantile * count) break;
    cumulative_count += static_cast<double>(bucket.count);
    value = std::sqrt(GetBucketUpperBound(bucket.index - 1) * GetBucketUpperBound(bucket.index));
    if (static_cast<double>(bucket.count) == count) return histogram.value / count;
  }
  return value;
}

}  // namespace stepscope::inline model
