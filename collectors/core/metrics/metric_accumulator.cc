#include "collectors/core/metrics/metric_accumulator.h"

#include <utility>

namespace stepscope::metrics {

namespace {

// The estimates of longer steps are amortized over the step's duration.
constexpr Duration kAmortizationThreshold = 5s;

}  // namespace

void MetricAccumulator::AddIngestResult(const PipelineInput& input,
                                        const attribution::IngestResult& result,
                                        Duration median_step_duration) {
  has_gpu_records_ = input.has_gpu_records;
  const std::vector<NameAlias> aliases = names_.ListAliases(applied_alias_count_);
  applied_alias_count_ += aliases.size();
  totals_.AddAliases(aliases);
  MergeSeries(result.range_durations, 1, exact_series_);
  CountDroppedRecords(DropReason::kInvalidTimestamps, result.invalid_record_count);
  CountDroppedRecords(DropReason::kLaunchedByGpu, input.batch.device_launch_count);
  CountDroppedRecords(DropReason::kGpuQueueFull, input.batch.overflow_count);
  for (const attribution::FinishedStep& step : result.steps) {
    ObserveStep(step, median_step_duration);
  }
}

void MetricAccumulator::AddInterval(const attribution::AttributedInterval& interval,
                                    Duration median_step_duration) {
  if (interval.work) {
    CountDroppedRecords(DropReason::kGraphReplayed, interval.work->unrepairable_record_count);
  }
  if (interval.work && has_gpu_records_) {
    exact_series_[{Metric::kTracedSeconds}].Increase(ToSeconds(interval.end - interval.begin));
    exact_series_[{Metric::kTracedWindows}].Increase(interval.work->opens_window ? 1 : 0);
  }
  if (interval.step && !interval.step->already_reported) {
    ObserveStep(*interval.step, median_step_duration);
  }
}

void MetricAccumulator::Commit(const PipelineInput& input, estimation::Estimates estimates,
                               Duration median_step_duration) {
  totals_.Add(std::exchange(exact_series_, {}), 1, input.now);
  if (estimates.max_step_duration > kAmortizationThreshold &&
      estimates.max_step_duration <= GetOverrunThreshold(median_step_duration)) {
    totals_.AddAmortized(std::move(estimates.series), input.now, estimates.max_step_duration);
  } else {
    totals_.Add(estimates.series, 1, input.now);
  }
  totals_.ApplyDueBatches(input.now, input.flush || input.is_final);
}

void MetricAccumulator::ObserveStep(const attribution::FinishedStep& step,
                                    Duration median_step_duration) {
  if (step.resets_steps) {
    totals_.Add(std::exchange(exact_series_, {}), 1, step.end.wall_time);
    totals_.EraseMetric(Metric::kStepDuration);
    totals_.EraseMetric(Metric::kPhaseDuration);
  }
  step_times_.ObserveStep(step, median_step_duration, exact_series_);
}

void MetricAccumulator::CountDroppedRecords(DropReason reason, uint64_t record_count) {
  if (record_count == 0) return;
  exact_series_[{.metric = Metric::kDroppedRecords, .kind = ToIndex(reason)}].Increase(
      static_cast<double>(record_count));
}

}  // namespace stepscope::metrics
