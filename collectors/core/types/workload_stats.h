// Feedback from the background pipeline to the scheduler.
#pragma once

#include <cstdint>

#include "common/base/clock.h"

namespace stepscope::inline types {

// Measurements of the job. They lag it by the delivery latency of GPU records.
struct WorkloadStats {
  double record_count = 0;          // cumulative
  double cost_scale = 1;            // the factor on a window's predicted cost
  Duration median_step_duration{};  // 0 until known
  TimePoint last_step_end;          // on the GPU
  bool has_step_profile = false;
  bool steps_launch_graphs = false;
  double step_tracing_seconds = 0;  // the predicted cost of tracing one step
  // Rates over the time outside regular steps.
  double tracing_seconds_per_second = 0;
  double records_per_second = 0;
  double launches_per_second = 0;
};

// Long steps that recur every `period` steps, most recently at `step`. The next should be traced.
struct StepRecurrence {
  uint64_t step;
  uint64_t period;
};

// Returns the duration above which a step is an overrun: it contains a checkpoint, an evaluation or
// a stall, and is not merely slow.
constexpr Duration GetOverrunThreshold(Duration median_step_duration) {
  return 2 * median_step_duration + 1s;
}

}  // namespace stepscope::inline types
