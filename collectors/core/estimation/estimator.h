#pragma once

#include <vector>

#include "collectors/core/attribution/attributed_interval.h"
#include "collectors/core/estimation/gap_estimator.h"
#include "collectors/core/estimation/gpu_time_accumulator.h"
#include "collectors/core/estimation/overhead_meter.h"
#include "collectors/core/estimation/step_estimator.h"
#include "common/model/collector_config.h"

namespace stepscope::estimation {

// The output of the estimation stage.
struct Estimates {
  SeriesMap series;              // increments, both traced and extrapolated
  Duration max_step_duration{};  // of the regular steps that they cover
};

// The second stage of the pipeline. It sums the work of traced intervals, extrapolates that of
// untraced ones, and derives the GPU states and the overhead. Background thread only.
class Estimator {
 public:
  // Both discard the samples if the change invalidates them.
  void Configure(const CollectorConfig& config);
  void SetHasGpuRecords(bool has_gpu_records);

  // Intervals must be added in time order.
  void AddInterval(attribution::AttributedInterval interval);
  void AddUnobservedTime(Duration wall_time);
  // Extrapolates the gaps that are pending at the job's exit. `launch_count` is cumulative.
  void AddFinalGaps(int64_t launch_count);
  // Returns the estimates since the previous call. They include the traced part of an unfinished
  // step only with `flush`.
  Estimates TakeEstimates(bool flush);

  void FillWorkloadStats(WorkloadStats& workload) const;
  std::vector<StepRecurrence> TakeRecurrences() { return step_estimator_.TakeRecurrences(); }
  std::vector<uint8_t> ListDevices() const { return gpu_time_.ListDevices(); }
  double GetOverheadRatio() const { return overhead_.GetRatio(); }

 private:
  void AddTracedWork(const TracingInterval& interval, attribution::TracedWork& work);
  // Returns the part of `step`'s duration that no sample covers, or Duration::max() if the step
  // cannot be extrapolated.
  Duration EstimateStep(const TracingInterval& interval, const attribution::AttributedStep& step);
  void AddGapEstimate(const GapEstimator::Estimate& estimate);
  void AddUntracedWork(const BusyByDevice& busy, const WorkCounts& work, Duration wall_time);
  void AddWallTime(Duration wall_time, Duration max_unobserved);
  void ReleaseDeferredSeries();

  CollectorConfig config_;
  bool has_gpu_records_ = false;
  CostScale cost_scale_;
  StepEstimator step_estimator_{cost_scale_};
  GapEstimator gap_estimator_{cost_scale_};
  GpuTimeAccumulator gpu_time_;
  OverheadMeter overhead_;

  WindowProfile step_profile_;  // the traced work of the current step
  SeriesMap deferred_series_;   // the part of it that is not in `estimates_` yet
  Estimates estimates_;
};

}  // namespace stepscope::estimation
