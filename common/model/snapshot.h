// The series that one process has measured so far.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/model/metric_table.h"

namespace stepscope::inline model {

inline constexpr size_t kMaxLabelBytes = 256;
inline constexpr size_t kMaxSeriesPerSnapshot = 16384;
inline constexpr size_t kMaxBoundExcesses = 128;  // per series

struct Bucket {
  int32_t index = 0;  // on the scale of histogram_buckets.h
  uint64_t count = 0;
  bool operator==(const Bucket&) const = default;
};

// The count of observations that are above a classic bucket's bound, but in the same native bucket.
struct BoundExcess {
  double bound = 0;
  uint64_t count = 0;
  bool operator==(const BoundExcess&) const = default;
};

struct Series {
  Metric metric{};
  // One for each label in the metric's row. Any bytes: they need not be UTF-8.
  std::vector<std::string> labels;
  double value = 0;  // a counter's or gauge's value, or a histogram's sum
  // Histograms only. The count is not stored, so it cannot disagree with the buckets.
  uint64_t zero_count = 0;
  std::vector<Bucket> buckets;              // in ascending order of index
  std::vector<BoundExcess> bound_excesses;  // custom distributions only
  bool operator==(const Series&) const = default;
};

// A label's name and value.
using LabelPair = std::pair<std::string_view, std::string_view>;

// Returns a series with `labels` in the order of the metric table, so that no caller depends on
// that order. Omitted labels are empty. Each name must be a label of `metric`.
Series MakeSeries(Metric metric, std::initializer_list<LabelPair> labels, double value = 0);

// `name` must be a label of the series's metric.
void SetLabel(Series& series, std::string_view name, std::string_view value);
const std::string& GetLabel(const Series& series, std::string_view name);

struct Snapshot {
  std::string training_job;
  std::string rank;             // empty if the launcher did not set it
  uint32_t local_rank = 0;      // 0 if the launcher did not set it
  int64_t started_unix_ns = 0;  // of the collector; orders the restarts of one rank
  int64_t updated_unix_ns = 0;
  std::vector<Series> series;
  std::string run_id;  // equal for the processes and restarts of one run; empty if unknown
  bool operator==(const Snapshot&) const = default;
};

}  // namespace stepscope::inline model
