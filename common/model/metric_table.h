// The single declaration of every metric, used by the segment, the exposition and docs/metrics.md.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace stepscope::inline model {

enum class Metric : uint8_t {
  kSteps,
  kSamples,
  kTokens,
  kStepDuration,
  kStepStartTimestamp,
  kStepEndTimestamp,
  kPhaseDuration,
  kPhaseActive,
  kKernelDuration,
  kKernelTime,
  kOpHostDuration,
  kOpStreamDuration,
  kRangeDuration,
  kTimerDuration,
  kCustomValue,
  kCustomDistribution,
  kMemcpySize,
  kMemcpyDuration,
  kMemsetSize,
  kGpuTime,
  kCollectives,
  kCollectiveBytes,
  kCollectiveDuration,
  kProcessUp,
  kLastUpdateTimestamp,
  kLastTracedTimestamp,
  kOverheadRatio,
  kProcessInfo,
  kBuildInfo,
  kCollectorState,
  kTracedSeconds,
  kTracedWindows,
  kDroppedRecords,
  kInternalErrors,
};

enum class MetricType : uint8_t { kCounter, kGauge, kHistogram };

enum class Origin : uint8_t {
  kEveryRank,  // written by each process
  kPerOp,      // written by each process, and exported for the ranks that the settings choose
  kReader,     // derived by the reader for each process; never stored in a segment
};

// Classic bounds 2^first, 2^(first+stride), ... 2^last. Powers of two lie on the scale of
// histogram_buckets.h, so folding to them is exact.
struct PowersOfTwo {
  int first = 0;
  int last = -1;
  int stride = 1;
};

struct MetricInfo {
  Metric id;
  std::string_view name;
  MetricType type;
  std::string_view help;
  // These follow `training_job` and `rank`. A label whose value is empty is not exported.
  std::vector<std::string_view> labels;
  PowersOfTwo buckets;
  Origin origin = Origin::kEveryRank;
};

std::span<const MetricInfo> GetMetricTable();
const MetricInfo& GetMetricInfo(Metric metric);
// Returns nullptr if no metric has the full name `name`.
const MetricInfo* FindMetric(std::string_view name);

}  // namespace stepscope::inline model
