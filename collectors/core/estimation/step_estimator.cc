#include "collectors/core/estimation/step_estimator.h"

#include <algorithm>
#include <cmath>

namespace stepscope::estimation {
namespace {

constexpr size_t kSamplesPerClass = 4;
// Class 0 holds steps up to this multiple of the median. Each further class doubles the bound.
constexpr double kMedianClassRatio = 1.3;
// Ages, in windows, at which a class requests a new sample and at which its samples expire.
constexpr uint64_t kRefreshAge = 16;
constexpr uint64_t kMedianClassMaxAge = 16;
constexpr uint64_t kLongClassMaxAge = 512;

bool AreDurationsSimilar(Duration a, Duration b) {
  return ToSeconds(std::max(a, b)) <= kMedianClassRatio * ToSeconds(std::min(a, b));
}

}  // namespace

void StepEstimator::AddTracedStep(const Step& step, WindowProfile profile, SeriesMap& output) {
  const double predicted = profile.work.PredictTracingSeconds();
  const bool among_untraced = recently_untraced_.count() > kMedianStepCount / 2;
  if (step.timed && among_untraced) {
    cost_scale_.AddSample(ToSeconds(step.duration - median_), predicted + kWindowCostSeconds);
  }
  const bool host_was_slowed = profile.work.timed_ops > 0 && !among_untraced;
  Step untraced = step;
  const Duration cost = FromSeconds(predicted * cost_scale_.value());
  const Duration busy = FromSeconds(GetMaxBusySeconds(profile.busy));
  untraced.duration = std::max({step.duration - cost, step.duration / 2, busy});
  const size_t index = ClassifyStep(untraced);
  if (index == kOverrunClass) return;

  FlushSeries(output);
  ++window_count_;
  ++sample_count_;
  DurationClass& duration_class = classes_[index];
  // After the step duration changes, stale samples would otherwise persist for several windows.
  std::erase_if(duration_class.samples, [&](const Sample& sample) {
    return !AreDurationsSimilar(sample.median_at_sample, median_) ||
           (sample.host_was_slowed && !host_was_slowed);
  });
  if (duration_class.samples.size() == kSamplesPerClass) duration_class.samples.pop_front();
  duration_class.samples.push_back({std::move(profile), median_, host_was_slowed});
  duration_class.last_sample_window = window_count_;
  duration_class.mean = {};
  const double weight = 1.0 / static_cast<double>(duration_class.samples.size());
  for (const Sample& sample : duration_class.samples) {
    MergeBusySeconds(sample.profile.busy, weight, duration_class.mean.busy);
    duration_class.mean.work.Add(sample.profile.work, weight);
  }
  for (DurationClass& other : classes_) {
    const uint64_t max_age = &other == classes_.data() ? kMedianClassMaxAge : kLongClassMaxAge;
    if (window_count_ - other.last_sample_window > max_age) other.samples.clear();
  }
}

StepEstimator::Extrapolation StepEstimator::AddUntracedStep(const Step& step) {
  const size_t index = ClassifyStep(step);
  recently_untraced_[0] = step.timed;
  DurationClass* source = FindNearestSampledClass(index == kOverrunClass ? 0 : index);
  if (source == nullptr) return {.uncovered = step.duration};
  ++source->pending_step_count;
  Extrapolation extrapolation = source->mean;
  if (source < &classes_[index]) extrapolation.uncovered = step.duration - median_;
  return extrapolation;
}

void StepEstimator::AddIrregularStep(const Step& step) { ClassifyStep(step); }

void StepEstimator::FlushSeries(SeriesMap& output) {
  for (DurationClass& duration_class : classes_) {
    if (duration_class.pending_step_count == 0) continue;
    const double weight =
        duration_class.pending_step_count / static_cast<double>(duration_class.samples.size());
    for (const Sample& sample : duration_class.samples)
      MergeSeries(sample.profile.series, weight, output);
    duration_class.pending_step_count = 0;
  }
}

void StepEstimator::ClearSamples(SeriesMap& output) {
  FlushSeries(output);
  for (DurationClass& duration_class : classes_) duration_class.samples.clear();
  sample_count_ = 0;
}

void StepEstimator::FillWorkloadStats(WorkloadStats& workload) const {
  workload.median_step_duration = median_;
  const auto sampled = std::ranges::find_if(classes_, [](const DurationClass& duration_class) {
    return !duration_class.samples.empty();
  });
  // The first timed step often still warms up, so one sample is not enough.
  workload.has_step_profile = sample_count_ >= 2 && sampled != classes_.end();
  if (!workload.has_step_profile) return;
  const Extrapolation& mean = sampled->mean;
  // Where only the host's times are known, a host that runs ahead makes the median too short.
  workload.median_step_duration =
      std::max({median_, FromSeconds(GetMaxBusySeconds(mean.busy)), Duration(1us)});
  workload.steps_launch_graphs = mean.work.graph_records > 0;
  workload.step_tracing_seconds = mean.work.PredictTracingSeconds();
}

size_t StepEstimator::ClassifyStep(const Step& step) {
  const Duration previous_median = median_;
  recent_durations_.push_back(step.duration);
  if (recent_durations_.size() > kMedianStepCount) recent_durations_.pop_front();
  recently_untraced_ <<= 1;
  std::array<Duration, kMedianStepCount> sorted{};
  auto* const end = std::ranges::copy(recent_durations_, sorted.data()).out;
  auto* const middle = sorted.data() + (recent_durations_.size() - 1) / 2;
  std::nth_element(sorted.data(), middle, end);
  median_ = std::max(*middle, 1ns);

  if (!step.timed || previous_median == 0ns) return 0;
  const double ratio = ToSeconds(step.duration) / ToSeconds(previous_median) / kMedianClassRatio;
  if (ratio <= 1) return 0;
  const size_t index = step.duration > GetOverrunThreshold(previous_median)
                           ? kOverrunClass
                           : std::min(1 + static_cast<size_t>(std::log2(ratio)), kOverrunClass - 1);
  DetectRecurrence(index, step.number);
  return index;
}

// Regular windows would rarely sample an evaluation that runs every 200th step, and an overrun is
// detected only after its first second.
void StepEstimator::DetectRecurrence(size_t index, uint64_t step) {
  DurationClass& duration_class = classes_[index];
  const uint64_t period = duration_class.last_step ? step - *duration_class.last_step : 0;
  const bool confirmed = period == std::exchange(duration_class.period, period);
  duration_class.last_step = step;
  if (period == 0) return;
  const bool stale = duration_class.samples.empty() ||
                     window_count_ - duration_class.last_sample_window > kRefreshAge;
  // Requests are rate-limited, because noise can appear periodic.
  if (index == kOverrunClass ||
      (confirmed && stale && window_count_ > duration_class.next_request_window)) {
    duration_class.next_request_window = window_count_ + 2;
    recurrences_.push_back({step, period});
  }
}

StepEstimator::DurationClass* StepEstimator::FindNearestSampledClass(size_t index) {
  for (size_t shorter = index + 1; shorter-- > 0;) {
    if (!classes_[shorter].samples.empty()) return &classes_[shorter];
  }
  for (DurationClass& longer : classes_) {
    if (!longer.samples.empty()) return &longer;
  }
  return nullptr;
}

}  // namespace stepscope::estimation
