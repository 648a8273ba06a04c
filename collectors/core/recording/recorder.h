#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "collectors/core/recording/recorder_backend.h"
#include "collectors/core/recording/scheduler.h"
#include "collectors/core/recording/step_detector.h"
#include "collectors/core/recording/thread_event_buffer.h"
#include "collectors/core/types/recorder_output.h"
#include "collectors/core/types/stream_clock.h"
#include "common/base/mutex.h"
#include "common/model/collector_config.h"
#include "common/model/collector_state.h"

namespace stepscope::recording {

struct CollectiveCount {
  uint64_t calls = 0;
  uint64_t bytes = 0;
};

// The exact measurements, which are collected inside and outside windows.
struct TrainingLoopStatus {
  StepSource source = StepSource::kNone;
  CollectorState steps_state;
  uint64_t step_count = 0;
  std::optional<Phase> phase;
  // Keyed by collective and communicator hash. The hash is 0 if NCCL provides none.
  std::map<std::pair<Collective, uint64_t>, CollectiveCount> collectives;
  CollectorState collectives_state = CollectorState::Unavailable(StateReason::kNoneSeen);
};

// The part of the core that runs on training threads. It makes only the decisions that cannot be
// deferred: whether a step has ended, and whether the next one is traced.
//
// Thread-safe. Its mutex precedes the locks that RecorderBackend::SetTracing and
// StreamClock::RecordEvent acquire. Enter and Exit lock it only for a scope that affects steps or
// phases.
class Recorder {
 public:
  Recorder(RecorderBackend& backend, StreamClock& clock, NameTable& names, TimePoint now);

  // Call it before any event. `listener` runs with the mutex held, after each loop event.
  void SetStepCountListener(std::function<void(uint64_t)> listener) {
    step_count_listener_ = std::move(listener);
  }

  // For training threads. `buffer` is the calling thread's. If `stream` is null, the scope's stream
  // or else the framework's current stream is used.
  void Enter(ThreadEventBuffer& buffer, Scope scope, uint64_t optimizer_id = 0);
  void Exit(ThreadEventBuffer& buffer, uint64_t token, const Stream* stream = nullptr);
  void OnLoopEvent(LoopEvent event, const Stream* stream = nullptr);
  void OnLoopEventInStream(StreamHandle handle, LoopEvent event);
  // Times the op that was just entered on its stream. Call it only if ShouldTimeOps().
  void TimeInnermostScope(ThreadEventBuffer& buffer);
  bool ShouldTimeOps() const { return op_events_enabled_ && tracing_; }
  // Whether the `detail` setting is Detail::kKernel.
  bool kernel_detail_enabled() const { return kernel_detail_enabled_; }
  void CountCollective(Collective collective, uint64_t communicator, uint64_t bytes);
  // Call it when another CUPTI client acquires or releases the tracer.
  void SetYielded(bool yielded);

  // For the background thread.
  void Configure(const CollectorConfig& config);
  void SetOpEventsEnabled(bool enabled) { op_events_enabled_ = enabled; }
  // Passes the pipeline's feedback to the scheduler. Returns the deadline for the next call.
  TimePoint UpdateSchedule(const WorkloadStats& workload,
                           std::span<const StepRecurrence> recurrences);
  void EndIntervalIfTracing();
  void EndIntervalAtExit();
  void SetTraceSession(const TraceSession& session);
  RecorderOutput TakeOutput();
  TrainingLoopStatus GetStatus();
  // Permanently removes the collective counts, because graph replays run collectives uncounted.
  void DisableCollectiveCounts();
  // Whether a configured marker may name an op, which is visible only with the op hooks enabled.
  bool MarkersRequireOpHooks() const;

 private:
  enum Marker : uint8_t { kStepStart, kForwardStart, kBackwardStart, kStepEnd, kMarkerCount };

  bool MatchMarker(Marker marker, const Scope& scope);
  // Emits the loop events for entering `scope`, and returns the scope to open.
  Scope EmitEntryEvents(Scope scope, uint64_t optimizer_id);
  void ExitSlowPath(ThreadEventBuffer& buffer, Scope scope, const Stream* stream);
  bool CanAffectLoop(const Scope& scope) const {
    return scope.role != Role::kNone || scope.phase != Phase::kNone ||
           has_markers_.load(std::memory_order_relaxed);
  }
  void SetExplicitPhase(Phase phase, StreamHandle handle);
  void AddPhaseMarker(const PhaseTransition& transition, const Stream& stream, TimePoint now)
      STEPSCOPE_REQUIRES(mutex_);
  void UpdateBlocked() STEPSCOPE_REQUIRES(mutex_);
  void ApplyTracing() STEPSCOPE_REQUIRES(mutex_);

  RecorderBackend& backend_;
  StreamClock& clock_;
  NameTable& names_;
  std::function<void(uint64_t)> step_count_listener_;
  std::atomic<bool> ranges_enabled_ = true;
  std::atomic<bool> tracing_ = true;
  std::atomic<bool> has_markers_ = false;
  std::atomic<bool> kernel_detail_enabled_ = false;
  std::atomic<bool> op_events_enabled_ = false;
  std::atomic<bool> has_explicit_phases_ = false;
  std::array<std::atomic<NameId>, kMarkerCount> marker_names_{};
  std::array<std::atomic<NameId>, kMarkerCount> matched_range_names_{};

  Mutex mutex_;
  Collection collection_ STEPSCOPE_GUARDED_BY(mutex_) = Collection::kAll;
  bool yielded_ STEPSCOPE_GUARDED_BY(mutex_) = false;
  bool dropped_phase_markers_ STEPSCOPE_GUARDED_BY(mutex_) = false;
  Phase explicit_phase_ STEPSCOPE_GUARDED_BY(mutex_) = Phase::kNone;
  StepDetector detector_ STEPSCOPE_GUARDED_BY(mutex_);
  Scheduler scheduler_ STEPSCOPE_GUARDED_BY(mutex_);
  std::vector<PhaseMarker> phase_markers_ STEPSCOPE_GUARDED_BY(mutex_);
  TrainingLoopStatus status_ STEPSCOPE_GUARDED_BY(mutex_);
};

// Enter and Exit are inline so that a range costs little more than its two clock reads.

inline void Recorder::Enter(ThreadEventBuffer& buffer, Scope scope, uint64_t optimizer_id) {
  if (CanAffectLoop(scope)) scope = EmitEntryEvents(scope, optimizer_id);
  const bool recorded =
      ranges_enabled_.load(std::memory_order_relaxed) &&
      (scope.kind == ScopeKind::kRange || tracing_.load(std::memory_order_relaxed));
  if (!recorded) scope.kind = ScopeKind::kUnrecorded;
  buffer.OpenScope(scope);
}

inline void Recorder::Exit(ThreadEventBuffer& buffer, uint64_t token, const Stream* stream) {
  const Scope* const scope = buffer.FindScope(token);
  if (scope == nullptr || (!CanAffectLoop(*scope) && scope->timing_id == 0)) {
    return buffer.CloseScope(token);
  }
  ExitSlowPath(buffer, *scope, stream);
}

}  // namespace stepscope::recording
