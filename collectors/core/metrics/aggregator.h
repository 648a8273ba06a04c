#pragma once

#include <vector>

#include "collectors/core/attribution/attributor.h"
#include "collectors/core/estimation/estimator.h"
#include "collectors/core/metrics/metric_accumulator.h"
#include "collectors/core/types/pipeline_input.h"
#include "common/base/debug_assert.h"

namespace stepscope::metrics {

// The background pipeline: attribution, then estimation, then metrics. It reads no clock, so tests
// can run it in simulated time. It has no lock: one thread may construct and configure it before
// the background thread starts, and only the background thread uses it afterwards.
class Aggregator {
 public:
  using Input = PipelineInput;

  Aggregator(const NameTable& names, StreamClock& clock, TimePoint now);

  void Configure(const CollectorConfig& config);
  // Runs one iteration.
  void Process(const Input& input);

  // Feedback for the scheduler and the tracer.
  WorkloadStats GetWorkloadStats() const;
  std::vector<StepRecurrence> TakeRecurrences() { return estimator_.TakeRecurrences(); }
  bool IsStalled() const { return attributor_.IsStalled(); }

  attribution::TraceBuilder& trace_builder() { return attributor_.trace_builder(); }
  const attribution::ProfileBuilder& profile_builder() const {
    return attributor_.profile_builder();
  }
  const SeriesMap& totals() const { return accumulator_.totals(); }
  const StepTimes& step_times() const { return accumulator_.step_times(); }
  // Returns the devices on which work has been traced.
  std::vector<uint8_t> ListDevices() const { return estimator_.ListDevices(); }
  // The end of the last traced GPU record, or TimePoint{} if there is none.
  TimePoint last_traced_end() const { return attributor_.last_traced_end(); }
  double GetOverheadRatio() const { return estimator_.GetOverheadRatio(); }

 private:
  Duration GetMedianStepDuration() const { return GetWorkloadStats().median_step_duration; }

  ThreadChecker background_thread_;
  attribution::Attributor attributor_;
  estimation::Estimator estimator_;
  MetricAccumulator accumulator_;
};

}  // namespace stepscope::metrics
