#include "collectors/core/estimation/gap_estimator.h"

#include <algorithm>
#include <cmath>

namespace stepscope::estimation {
namespace {

constexpr size_t kMaxSamples = 16;
// If no window contains a launch for this long, the gaps' time is counted as unobserved.
constexpr Duration kGapTimeout = 10s;
// A gap's launches may be shorter than those of the windows, so its busy time is limited to this
// multiple of its duration on the GPU. The margin exists because tracing lengthens short kernels.
constexpr double kMaxBusyRatio = 1.5;

size_t CountLaunches(std::span<const GpuRecord> records) {
  size_t launches = records.empty() ? 0 : 1;
  for (size_t i = 1; i < records.size(); ++i) {
    launches += records[i].launch_id != records[i - 1].launch_id ? 1 : 0;
  }
  return launches;
}

// Counts those between the first and the last of `records`.
double CountMissedLaunches(std::span<const GpuRecord> records) {
  if (records.empty()) return 0;
  const uint32_t missed = records.back().missed_launch_count - records.front().missed_launch_count;
  return std::max(0, static_cast<int32_t>(missed));
}

}  // namespace

void GapEstimator::AddGap(Duration duration) {
  gap_duration_ += duration;
  has_pending_gap_ = true;
}

std::optional<GapEstimator::Estimate> GapEstimator::AddTracedInterval(
    std::span<const GpuRecord> records, Duration duration, WindowProfile& profile, bool is_sample) {
  const double missed_call_count = CountMissedLaunches(records);
  std::optional<double> untraced_call_count;
  if (!records.empty()) {
    const auto launches = static_cast<double>(CountLaunches(records));
    const int64_t first = records.front().launch_number;
    const int64_t last = records.back().launch_number;
    const double traced_call_count = static_cast<double>(last - first) - missed_call_count;
    if (launches > 1 && traced_call_count > 0)
      calls_per_launch_ = traced_call_count / (launches - 1);
    profile.work.launch_calls = launches * calls_per_launch_;
    // A counter that has not advanced is faulty, so the gap's launch count is unknown.
    if (has_pending_gap_ && last_launch_number_ && first > *last_launch_number_) {
      untraced_call_count =
          std::max(0.0, static_cast<double>(first - *last_launch_number_) - calls_per_launch_);
    }
    last_launch_number_ = last;
    gpu_gap_duration_ = std::ranges::min(records, {}, &GpuRecord::start).start - last_start_;
    last_start_ = std::ranges::max(records, {}, &GpuRecord::start).start;
  }
  if (is_sample) {
    if (untraced_call_count)
      MeasureCost(records, profile.work, missed_call_count, *untraced_call_count);
    RecordRate(profile.work, duration);
    // A long window, such as one at startup, must not outweigh the subsequent ones.
    std::erase_if(samples_, [&](const Sample& sample) {
      return !records.empty() && has_pending_gap_ && sample.duration > 16 * duration;
    });
    if (samples_.size() == kMaxSamples) samples_.pop_front();
    samples_.push_back({profile, duration});
  }
  const bool host_only = !last_launch_number_.has_value();
  if (!has_pending_gap_ || (!untraced_call_count && !host_only && gap_duration_ < kGapTimeout))
    return {};
  if (untraced_call_count) *untraced_call_count += missed_call_count;
  return EstimateGaps(untraced_call_count);
}

GapEstimator::Estimate GapEstimator::EstimateFinalGaps(int64_t launch_count) {
  if (!has_pending_gap_ || !last_launch_number_ || launch_count < *last_launch_number_)
    return {.duration = Reset()};
  gpu_gap_duration_ = 0ns;  // no record follows
  return EstimateGaps(static_cast<double>(launch_count - *last_launch_number_));
}

// Compares the GPU's time per launch in a window with that in the gap before it.
void GapEstimator::MeasureCost(std::span<const GpuRecord> records, const WorkCounts& work,
                               double missed_call_count, double untraced_call_count) {
  const double window_calls = work.launch_calls + missed_call_count;
  if (untraced_call_count < window_calls) return;
  const Duration traced = std::ranges::max(records, {}, &GpuRecord::end).end -
                          std::ranges::min(records, {}, &GpuRecord::start).start;
  const double untraced = ToSeconds(gpu_gap_duration_) * window_calls / untraced_call_count;
  cost_scale_.AddSample(ToSeconds(traced) - untraced, work.PredictTracingSeconds());
}

GapEstimator::Estimate GapEstimator::EstimateGaps(std::optional<double> untraced_call_count) {
  Estimate estimate{.duration = std::exchange(gap_duration_, 0ns)};
  has_pending_gap_ = false;
  WindowProfile pool;
  Duration pool_duration{};
  for (const Sample& sample : samples_) {
    pool.Add(sample.profile, 1);
    pool_duration += sample.duration;
  }
  double weight = 0;
  if (untraced_call_count && pool.work.launch_calls > 0) {
    const double max_weight = kMaxBusyRatio *
                              ToSeconds(std::max(estimate.duration, gpu_gap_duration_)) /
                              std::max(GetMaxBusySeconds(pool.busy), ToSeconds(1ns));
    weight = std::min(*untraced_call_count / pool.work.launch_calls, max_weight);
    estimate.known = true;
  } else if (!last_launch_number_ && pool_duration > 0ns) {
    weight = ToSeconds(estimate.duration) / ToSeconds(pool_duration);  // host ops have no counter
  }
  if (weight > 0) estimate.profile.Add(pool, weight);
  RecordRate(estimate.profile.work, estimate.duration);
  return estimate;
}

Duration GapEstimator::Reset() {
  samples_.clear();
  has_pending_gap_ = false;
  return std::exchange(gap_duration_, 0ns);
}

void GapEstimator::RecordRate(const WorkCounts& work, Duration duration) {
  for (Rate& rate : rates_) {
    const double decay = std::exp2(-ToSeconds(duration) / rate.half_life_seconds);
    rate.work.Add(rate.work, decay - 1);
    rate.work.Add(work, 1);
    rate.seconds = rate.seconds * decay + ToSeconds(duration);
  }
}

void GapEstimator::FillWorkloadStats(WorkloadStats& workload) const {
  if (rates_.back().seconds <= 0) return;
  const Rate rate = std::ranges::max(rates_, {}, &Rate::GetTracingFraction);
  workload.tracing_seconds_per_second = rate.GetTracingFraction();
  workload.records_per_second = (rate.work.GetRecordCount() + rate.work.ops / 4) / rate.seconds;
  workload.launches_per_second =
      (rate.work.launch_calls / calls_per_launch_ + rate.work.ops) / rate.seconds;
}

}  // namespace stepscope::estimation
