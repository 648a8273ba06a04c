#pragma once

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "collectors/core/types/tracing_interval.h"
#include "collectors/core/types/workload_stats.h"
#include "common/base/clock.h"

namespace stepscope::recording {

// Tracing that a user has requested. It ignores the overhead budget.
struct TraceSession {
  uint64_t id = 0;  // 0: no session
  TimePoint start;
  TimePoint deadline;
  // Counted from the first step that begins after `start`. 0: trace from `start` to `deadline`.
  uint32_t step_count = 0;
};

// A state machine that decides when to trace. It reads no clock, has no side effects and is not
// thread-safe.
class Scheduler {
 public:
  // The number of records that are traced continuously at startup and in each step that overruns.
  static constexpr double kContinuousRecordLimit = 50'000;

  explicit Scheduler(TimePoint now) : start_time_(now), interval_begin_(now) {}

  // `budget` is a fraction of the job's wall time.
  void set_budget(double budget) { budget_ = budget; }
  void set_workload(const WorkloadStats& workload) { workload_ = workload; }

  void OnStep(TimePoint now);
  // Call it periodically, and at GetNextDeadline().
  void OnTick(TimePoint now);
  // Steps are no longer detectable, so this stops waiting for the current one to overrun.
  void OnStepSourceLost(TimePoint now);
  // Nothing is traced while `blocked`.
  void SetBlocked(bool blocked, TimePoint now);
  // Traces the next step whose number is `recurrence.step` plus a multiple of `recurrence.period`.
  void ScheduleRecurrence(const StepRecurrence& recurrence);
  // Replaces the previous session.
  void SetTraceSession(const TraceSession& session);
  // Ends the current interval if it is traced, so that its records can be aggregated.
  void EndIntervalIfTracing(TimePoint now);
  // Like EndIntervalIfTracing, but also ends a timed gap, which no window will follow.
  void EndIntervalAtExit(TimePoint now);

  bool tracing() const { return tracing_; }
  TimePoint GetNextDeadline() const { return mode_ == Mode::kByTime ? next_toggle_ : kNever; }
  std::vector<TracingInterval> TakeIntervals() { return std::exchange(intervals_, {}); }

 private:
  enum class Mode : uint8_t { kContinuous, kBySteps, kByTime };

  void EndInterval(TimePoint now, bool ends_step);
  void SetTracing(bool tracing, TimePoint now);
  void StartContinuousTracing(TimePoint now);
  void UpdateSession(TimePoint now);
  void EndSession();
  bool ShouldTraceStep() const;
  void ToggleTimedWindow(TimePoint now);
  // Returns the level at which tracing one in 2^level windows meets the budget.
  int ComputeSamplingLevel(double window_seconds, double tracing_seconds) const;

  double budget_ = 1;
  WorkloadStats workload_;
  Mode mode_ = Mode::kContinuous;
  bool tracing_ = true;
  bool blocked_ = false;
  bool regular_ = false;
  double continuous_end_record_count_ = kContinuousRecordLimit;
  uint64_t step_number_ = 0;  // of the step in progress, from 0
  TimePoint start_time_;
  TimePoint interval_begin_;
  double record_count_at_interval_begin_ = 0;
  TimePoint step_begin_;
  TimePoint next_toggle_;
  Duration window_duration_{};
  TraceSession session_;
  bool session_active_ = false;
  std::set<uint64_t> scheduled_steps_;
  std::vector<TracingInterval> intervals_;
};

}  // namespace stepscope::recording
