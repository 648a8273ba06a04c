#include "collectors/core/estimation/estimator.h"

#include <algorithm>
#include <utility>

namespace stepscope::estimation {

namespace {

constexpr Duration kAllUnobserved = Duration::max();

}  // namespace

void Estimator::Configure(const CollectorConfig& config) {
  if (config.detail != config_.detail || config.collection != config_.collection ||
      config.torch != config_.torch || config.nvtx != config_.nvtx ||
      config.op_events != config_.op_events) {
    step_estimator_.ClearSamples(estimates_.series);
  }
  config_ = config;
}

void Estimator::SetHasGpuRecords(bool has_gpu_records) {
  if (has_gpu_records == has_gpu_records_) return;
  step_estimator_.ClearSamples(estimates_.series);
  AddWallTime(gap_estimator_.Reset(), kAllUnobserved);
  has_gpu_records_ = has_gpu_records;
}

void Estimator::AddInterval(attribution::AttributedInterval interval) {
  if (interval.work) AddTracedWork(interval, *interval.work);
  if (!interval.wall_time) return;
  const Duration wall_time = *interval.wall_time;
  if (!interval.timed_gap && (interval.regular || !interval.traced)) {
    AddWallTime(gap_estimator_.Reset(), kAllUnobserved);
  }

  ReleaseDeferredSeries();
  gpu_time_.AddBusyTime(step_profile_.busy);
  Duration unobserved = interval.traced ? 0ns : wall_time;
  if (interval.step) unobserved = std::min(unobserved, EstimateStep(interval, *interval.step));
  step_profile_ = {};
  if (interval.timed_gap) return gap_estimator_.AddGap(wall_time);
  AddWallTime(wall_time, unobserved);
  if (interval.step && interval.step->IsTimed()) gpu_time_.DiscardPending();
}

void Estimator::AddUnobservedTime(Duration wall_time) { AddWallTime(wall_time, kAllUnobserved); }

void Estimator::AddFinalGaps(int64_t launch_count) {
  AddGapEstimate(gap_estimator_.EstimateFinalGaps(launch_count));
}

Estimates Estimator::TakeEstimates(bool flush) {
  step_estimator_.FlushSeries(estimates_.series);
  if (flush) ReleaseDeferredSeries();
  return std::exchange(estimates_, {});
}

void Estimator::FillWorkloadStats(WorkloadStats& workload) const {
  workload.cost_scale = cost_scale_.value();
  step_estimator_.FillWorkloadStats(workload);
  gap_estimator_.FillWorkloadStats(workload);
}

void Estimator::AddTracedWork(const TracingInterval& interval, attribution::TracedWork& work) {
  const bool is_sample = !interval.regular && !work.lossy;
  if (const auto estimate = gap_estimator_.AddTracedInterval(
          work.records, interval.end - interval.begin, work.profile, is_sample)) {
    AddGapEstimate(*estimate);
  }
  const double cost_seconds =
      work.profile.work.PredictTracingSeconds() + (work.opens_window ? kWindowCostSeconds : 0);
  overhead_.AddCost(cost_seconds * cost_scale_.value());
  MergeSeries(work.profile.series, 1, deferred_series_);
  step_profile_.Add(work.profile, 1);
}

Duration Estimator::EstimateStep(const TracingInterval& interval,
                                 const attribution::AttributedStep& step) {
  if (!step.begin) return kAllUnobserved;
  const Duration duration = step.IsTimed() ? step.GetDuration() : step.host_duration;
  const StepEstimator::Step summary{step.number, duration, step.IsTimed()};
  if (!interval.regular || step.has_missing_records) {
    step_estimator_.AddIrregularStep(summary);
    return kAllUnobserved;
  }
  estimates_.max_step_duration = std::max(estimates_.max_step_duration, duration);
  if (interval.traced) {
    step_estimator_.AddTracedStep(summary, std::move(step_profile_), estimates_.series);
    return 0ns;
  }
  const StepEstimator::Extrapolation extrapolation = step_estimator_.AddUntracedStep(summary);
  AddUntracedWork(extrapolation.busy, extrapolation.work, duration);
  // The GPU is known to be idle during the data phase.
  return extrapolation.uncovered - step.phase_durations[ToIndex(Phase::kData)].value_or(0ns);
}

void Estimator::AddGapEstimate(const GapEstimator::Estimate& estimate) {
  MergeSeries(estimate.profile.series, 1, estimates_.series);
  AddUntracedWork(estimate.profile.busy, estimate.profile.work, estimate.duration);
  AddWallTime(estimate.duration, estimate.known ? 0ns : kAllUnobserved);
  gpu_time_.DiscardPending();
}

void Estimator::AddUntracedWork(const BusyByDevice& busy, const WorkCounts& work,
                                Duration wall_time) {
  gpu_time_.AddBusyTime(busy);
  const double busy_fraction = GetMaxBusySeconds(busy) / ToSeconds(std::max(wall_time, 1ns));
  overhead_.AddCost(
      work.PredictPausedSeconds(ToSeconds(wall_time), std::max(0.0, 1 - busy_fraction)));
}

void Estimator::AddWallTime(Duration wall_time, Duration max_unobserved) {
  if (wall_time == 0ns) return;
  gpu_time_.DistributeWallTime(ToSeconds(wall_time),
                               ToSeconds(has_gpu_records_ ? max_unobserved : wall_time),
                               estimates_.series);
  overhead_.AddWallTime(ToSeconds(wall_time));
}

void Estimator::ReleaseDeferredSeries() {
  MergeSeries(std::exchange(deferred_series_, {}), 1, estimates_.series);
}

}  // namespace stepscope::estimation
