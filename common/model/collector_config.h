// The settings that apply inside the training process. The enumerators' values are part of the wire
// format in common/ipc/control.proto.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stepscope::inline model {

enum class Detail : uint8_t { kCategory = 0, kOp = 1, kKernel = 2 };

// kHost: steps, phases, ranges, collectives and host op times, with CUPTI paused.
// kGpu: steps, kernels and copies, with no op hooks, ranges or phases.
enum class Collection : uint8_t { kOff = 0, kHost = 1, kGpu = 2, kAll = 3 };

// When ops are timed with GPU events. kAuto: while stepscope is not tracing with CUPTI.
// kSynchronous: always, and the job synchronizes after each op.
enum class OpEvents : uint8_t { kOff = 0, kAuto = 1, kAlways = 2, kSynchronous = 3 };

inline constexpr uint32_t kMaxOpSeries = 2000;

// Names of ranges or ops that override phase detection. An empty name keeps detection.
struct Markers {
  std::string step_start;
  std::string forward_start;
  std::string backward_start;
  std::string step_end;
  bool operator==(const Markers&) const = default;
};

struct CollectorConfig {
  double overhead_budget = 0.001;  // a fraction of the job's time in (0, 1]; 1 traces everything
  Collection collection = Collection::kAll;
  Detail detail = Detail::kOp;
  uint32_t max_op_series = 100;  // 1 to kMaxOpSeries, for each per-op metric
  bool cupti = true;
  bool torch = true;
  bool nvtx = true;
  std::string training_job;  // if empty, taken from the launcher's environment variables
  Markers markers;
  OpEvents op_events = OpEvents::kAuto;
  // The classic buckets of custom distributions, ascending.
  std::vector<double> distribution_bounds;
  bool operator==(const CollectorConfig&) const = default;
};

}  // namespace stepscope::inline model
