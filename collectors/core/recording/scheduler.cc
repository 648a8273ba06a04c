#include "collectors/core/recording/scheduler.h"

#include <algorithm>
#include <cmath>

#include "collectors/core/recording/window_sampling.h"
#include "collectors/core/types/window_profile.h"
#include "common/base/debug_assert.h"

namespace stepscope::recording {
namespace {

// These bound the records that are pending until their interval ends.
constexpr Duration kMaxTracedIntervalDuration = 500ms;
constexpr double kMaxRecordsPerInterval = 10'000;
constexpr int kMaxLevel = 24;

// A timed window targets this much work, and lasts 2^22 ns (4 ms) to 2^30 ns (1 s).
constexpr double kRecordsPerWindow = 1000;
constexpr double kLaunchesPerWindow = 3;
constexpr double kMinWindowLog2 = 22;
constexpr double kMaxWindowLog2 = 30;

Duration ComputeWindowDuration(const WorkloadStats& workload) {
  const double seconds = std::max(kRecordsPerWindow / std::max(workload.records_per_second, 1.0),
                                  kLaunchesPerWindow / std::max(workload.launches_per_second, 1.0));
  const double log2 = std::log2(seconds * std::nano::den);
  return Duration(int64_t{1} << std::lround(std::clamp(log2, kMinWindowLog2, kMaxWindowLog2)));
}

}  // namespace

void Scheduler::OnStep(TimePoint now) {
  EndInterval(now, true);
  if (session_.step_count != 0) {
    if (session_active_ && --session_.step_count == 0) EndSession();
    session_active_ = session_.id != 0 && now >= session_.start;
  }
  ++step_number_;
  step_begin_ = now;
  regular_ = true;
  // A gap's launch count is known only from the first traced launch after it.
  const bool closes_gap = mode_ == Mode::kByTime;
  const bool scheduled = scheduled_steps_.erase(step_number_) != 0;
  mode_ = Mode::kBySteps;
  tracing_ = !blocked_ && (closes_gap || scheduled || session_active_ || ShouldTraceStep());
}

void Scheduler::OnTick(TimePoint now) {
  if (session_.id != 0) UpdateSession(now);
  if (mode_ == Mode::kBySteps) {
    // Until a step has been timed, the time up to the first is the only estimate of their duration.
    const Duration median = workload_.median_step_duration != 0ns ? workload_.median_step_duration
                                                                  : step_begin_ - start_time_;
    const TimePoint last_progress = std::max(step_begin_, workload_.last_step_end);
    if (now - last_progress > GetOverrunThreshold(median)) StartContinuousTracing(now);
  }
  if (mode_ == Mode::kContinuous && !session_active_ &&
      workload_.record_count >= continuous_end_record_count_) {
    mode_ = Mode::kByTime;
    next_toggle_ = now;
  }
  // The window was sized for an idle job, which has since resumed.
  const bool window_too_long = tracing_ && ComputeWindowDuration(workload_) < window_duration_ / 4;
  if (mode_ == Mode::kByTime && (now >= next_toggle_ || window_too_long)) ToggleTimedWindow(now);
  const bool blocked_outside_steps = blocked_ && mode_ != Mode::kBySteps;
  const bool interval_full =
      now - interval_begin_ >= kMaxTracedIntervalDuration ||
      workload_.record_count - record_count_at_interval_begin_ >= kMaxRecordsPerInterval;
  if ((tracing_ || blocked_outside_steps) && interval_full && now > interval_begin_)
    EndInterval(now, false);
}

void Scheduler::OnStepSourceLost(TimePoint now) {
  if (mode_ == Mode::kBySteps) StartContinuousTracing(now);
}

void Scheduler::SetBlocked(bool blocked, TimePoint now) {
  if (blocked == blocked_) return;
  // An untraced step continues unchanged, and no window opens before the next step.
  const bool keeps_step = mode_ == Mode::kBySteps && !tracing_;
  if (!keeps_step) {
    regular_ = false;
    EndInterval(now, false);
    tracing_ = !blocked;
    next_toggle_ = now + window_duration_;
  }
  blocked_ = blocked;
}

void Scheduler::ScheduleRecurrence(const StepRecurrence& recurrence) {
  const auto [step, period] = recurrence;
  STEPSCOPE_DEBUG_ASSERT(period > 0);
  scheduled_steps_.insert(step + ((std::max(step_number_, step) - step) / period + 1) * period);
}

void Scheduler::SetTraceSession(const TraceSession& session) {
  session_ = session;
  session_active_ = false;
}

void Scheduler::UpdateSession(TimePoint now) {
  if (now >= session_.deadline) {
    if (!session_active_) return SetTraceSession({});
    EndInterval(now, false);
    EndSession();
  } else if (session_.step_count == 0 && !session_active_ && now >= session_.start) {
    EndIntervalIfTracing(now);
    StartContinuousTracing(now);
    session_active_ = true;
  }
}

void Scheduler::EndSession() {
  STEPSCOPE_DEBUG_ASSERT(!intervals_.empty());
  intervals_.back().ends_session = true;
  SetTraceSession({});
}

void Scheduler::EndIntervalIfTracing(TimePoint now) {
  if (tracing_) EndInterval(now, false);
}

void Scheduler::EndIntervalAtExit(TimePoint now) {
  if (tracing_ || mode_ == Mode::kByTime) EndInterval(now, false);
}

void Scheduler::EndInterval(TimePoint now, bool ends_step) {
  const bool timed_gap = mode_ == Mode::kByTime && !tracing_ && !blocked_;
  intervals_.push_back({interval_begin_, now, tracing_, regular_, ends_step, timed_gap,
                        session_active_ ? session_.id : 0});
  interval_begin_ = now;
  record_count_at_interval_begin_ = workload_.record_count;
}

void Scheduler::SetTracing(bool tracing, TimePoint now) {
  tracing = tracing && !blocked_;
  if (tracing == tracing_) return;
  EndInterval(now, false);
  tracing_ = tracing;
}

void Scheduler::StartContinuousTracing(TimePoint now) {
  regular_ = false;
  SetTracing(true, now);
  mode_ = Mode::kContinuous;
  continuous_end_record_count_ = workload_.record_count + kContinuousRecordLimit;
}

bool Scheduler::ShouldTraceStep() const {
  if (workload_.record_count < kContinuousRecordLimit || !workload_.has_step_profile) return true;
  // A graph's last launch in a window may have invalid end times: see attribution/graph_repair.h.
  const int steps_per_window = workload_.steps_launch_graphs ? 2 : 1;
  const int level =
      ComputeSamplingLevel(steps_per_window * ToSeconds(workload_.median_step_duration),
                           steps_per_window * workload_.step_tracing_seconds);
  return FindNextWindow(step_number_ / steps_per_window, level) == step_number_ / steps_per_window;
}

void Scheduler::ToggleTimedWindow(TimePoint now) {
  if (!tracing_ && !blocked_) {
    SetTracing(true, now);
    next_toggle_ = now + window_duration_;
    return;
  }
  window_duration_ = ComputeWindowDuration(workload_);
  const double seconds = ToSeconds(window_duration_);
  const int level = ComputeSamplingLevel(seconds, seconds * workload_.tracing_seconds_per_second);
  // Time slices are indexed from the Unix epoch, so that all ranks select the same ones.
  const uint64_t next_slice = FindNextWindow(now.time_since_epoch() / window_duration_ + 1, level);
  next_toggle_ = TimePoint(static_cast<int64_t>(next_slice) * window_duration_);
  SetTracing(level == 0, now);
}

int Scheduler::ComputeSamplingLevel(double window_seconds, double tracing_seconds) const {
  const double budget_seconds = budget_ * window_seconds / workload_.cost_scale;
  if (budget_ >= 1 || tracing_seconds <= budget_seconds) return 0;
  const double period = (kWindowCostSeconds + tracing_seconds) / budget_seconds;
  return static_cast<int>(std::min<double>(std::ceil(std::log2(period)), kMaxLevel));
}

}  // namespace stepscope::recording
