#include "collectors/core/recording/recorder.h"

namespace stepscope::recording {
namespace {

// These bound memory while the background thread is blocked, and for a job that keeps creating
// communicators.
constexpr size_t kMaxPendingPhaseMarkers = 1 << 16;
constexpr size_t kMaxCollectiveSeries = 512;

}  // namespace

Recorder::Recorder(RecorderBackend& backend, StreamClock& clock, NameTable& names, TimePoint now)
    : backend_(backend), clock_(clock), names_(names), scheduler_(now) {}

Scope Recorder::EmitEntryEvents(Scope scope, uint64_t optimizer_id) {
  const auto emit = [&](LoopEvent event) { OnLoopEventInStream(scope.stream, event); };
  // A job with a custom data loader declares only the data phase, so the others are still detected.
  if (scope.phase == Phase::kData && !has_explicit_phases_) {
    scope.phase = Phase::kNone;
    scope.role = Role::kFetch;
  }
  if (MatchMarker(kStepStart, scope) && marker_names_[kStepEnd] == kNoName) {
    emit({LoopEvent::Type::kMarkedStep});
  }
  scope.is_step_end_marker = MatchMarker(kStepEnd, scope);
  if (MatchMarker(kForwardStart, scope)) emit({LoopEvent::Type::kForwardBegin});
  if (MatchMarker(kBackwardStart, scope)) emit({LoopEvent::Type::kBackwardBegin});
  if (scope.role == Role::kFetch) emit({LoopEvent::Type::kFetchBegin});
  if (scope.role == Role::kUpdate) emit({LoopEvent::Type::kUpdateBegin, optimizer_id});
  if (scope.phase != Phase::kNone) SetExplicitPhase(scope.phase, scope.stream);
  return scope;
}

void Recorder::ExitSlowPath(ThreadEventBuffer& buffer, Scope scope, const Stream* stream) {
  if (scope.evicted_child_count != 0) return buffer.CloseEvictedScope(scope.token);
  buffer.CloseScope(scope.token);
  if (scope.timing_id != 0) backend_.EndTiming(scope.name, scope.timing_id);
  const auto emit = [&](LoopEvent event) {
    stream != nullptr ? OnLoopEvent(event, stream) : OnLoopEventInStream(scope.stream, event);
  };
  if (scope.phase != Phase::kNone)
    SetExplicitPhase(buffer.FindInnermostValue(&Scope::phase), scope.stream);
  if (scope.role == Role::kFetch) emit({LoopEvent::Type::kFetchEnd});
  if (scope.role == Role::kUpdate) emit({LoopEvent::Type::kUpdateEnd});
  if (scope.role == Role::kModule)
    emit({LoopEvent::Type::kModuleEnd, scope.name, scope.module_role});
  if (scope.role == Role::kStep) emit({LoopEvent::Type::kExplicitStep});
  if (MatchMarker(kStepEnd, scope)) emit({LoopEvent::Type::kMarkedStep});
}

void Recorder::TimeInnermostScope(ThreadEventBuffer& buffer) {
  Scope& scope = buffer.GetInnermostScope();
  if (scope.kind == ScopeKind::kUnrecorded) return;
  scope.timing_id =
      backend_.BeginTiming(scope.name, scope.stream, buffer.FindInnermostValue(&Scope::timing_id));
}

bool Recorder::MatchMarker(Marker marker, const Scope& scope) {
  if (scope.name == kNoName ||
      scope.name != marker_names_[marker].load(std::memory_order_relaxed)) {
    return false;
  }
  if (scope.kind == ScopeKind::kRange) matched_range_names_[marker] = scope.name;
  return true;
}

bool Recorder::MarkersRequireOpHooks() const {
  for (size_t i = 0; i < kMarkerCount; ++i) {
    if (marker_names_[i] != kNoName && marker_names_[i] != matched_range_names_[i]) return true;
  }
  return false;
}

void Recorder::OnLoopEvent(LoopEvent event, const Stream* explicit_stream) {
  const Stream stream =
      explicit_stream != nullptr ? *explicit_stream : backend_.GetLoopStream(event.type);
  event.capturing = stream.capturing;
  event.forward_progress = backend_.GetForwardProgress();

  MutexLock lock(mutex_);
  const bool had_steps = detector_.state().active();
  std::optional<PhaseTransition> transition = detector_.ProcessEvent(event);
  if (step_count_listener_) step_count_listener_(detector_.step_count());
  const TimePoint now = backend_.GetTime();
  if (had_steps && !detector_.state().active()) scheduler_.OnStepSourceLost(now);
  if (transition && has_explicit_phases_) transition->ended = transition->next = explicit_phase_;
  if (transition && (transition->ends_step || !has_explicit_phases_))
    AddPhaseMarker(*transition, stream, now);
  ApplyTracing();
  const OpQuery query =
      ranges_enabled_ && !has_explicit_phases_ ? detector_.op_query() : OpQuery::kNone;
  lock.unlock();
  if (!event.AnswersOpQuery()) backend_.SetOpQuery(query);
}

void Recorder::OnLoopEventInStream(StreamHandle handle, LoopEvent event) {
  if (handle == kFrameworkStream) return OnLoopEvent(event);
  const Stream stream = backend_.QueryStream(handle);
  OnLoopEvent(event, &stream);
}

void Recorder::SetExplicitPhase(Phase phase, StreamHandle handle) {
  const Stream stream = backend_.QueryStream(handle);
  const MutexLock lock(mutex_);
  has_explicit_phases_ = true;
  AddPhaseMarker({std::exchange(explicit_phase_, phase), phase}, stream, backend_.GetTime());
}

void Recorder::AddPhaseMarker(const PhaseTransition& transition, const Stream& stream,
                              TimePoint now) {
  if (!transition.ends_step && !ranges_enabled_.load(std::memory_order_relaxed)) return;
  if (phase_markers_.size() == kMaxPendingPhaseMarkers) {
    dropped_phase_markers_ = true;
  } else if (stream.capturing) {
    phase_markers_.push_back({now});  // captured work is in no phase, and must not be timed
  } else {
    const bool enabled = collection_ != Collection::kOff;
    const bool has_event = enabled && stream.context != nullptr && clock_.RecordEvent(stream, now);
    const bool timing_invalid = std::exchange(dropped_phase_markers_, false) ||
                                transition.merges_steps || !enabled ||
                                (stream.context && !has_event);
    phase_markers_.push_back({now, transition, has_event, timing_invalid});
    if (transition.ends_step) scheduler_.OnStep(now);
  }
}

void Recorder::CountCollective(Collective collective, uint64_t communicator, uint64_t bytes) {
  if (backend_.GetCurrentStream().capturing) return DisableCollectiveCounts();
  const MutexLock lock(mutex_);
  if (status_.collectives_state.reason == StateReason::kGraphReplay) return;
  const std::pair key(collective, communicator);
  if (status_.collectives.size() == kMaxCollectiveSeries && !status_.collectives.contains(key)) {
    status_.collectives_state = CollectorState::Unavailable(StateReason::kTooManyCommunicators);
    return;
  }
  if (status_.collectives.empty()) status_.collectives_state = {};
  CollectiveCount& count = status_.collectives[key];
  ++count.calls;
  count.bytes += bytes;
}

void Recorder::DisableCollectiveCounts() {
  const MutexLock lock(mutex_);
  status_.collectives.clear();
  status_.collectives_state = CollectorState::Unavailable(StateReason::kGraphReplay);
}

void Recorder::SetYielded(bool yielded) {
  const MutexLock lock(mutex_);
  yielded_ = yielded;
  UpdateBlocked();
}

void Recorder::Configure(const CollectorConfig& config) {
  const Markers& markers = config.markers;
  const std::array texts{&markers.step_start, &markers.forward_start, &markers.backward_start,
                         &markers.step_end};
  for (size_t i = 0; i < kMarkerCount; ++i) marker_names_[i] = names_.InternMarker(*texts[i]);
  names_.SetMaxRangeNames(config.max_op_series);
  ranges_enabled_ = config.collection == Collection::kAll || config.collection == Collection::kHost;
  has_markers_ = markers != Markers{};
  kernel_detail_enabled_ = config.detail == Detail::kKernel;

  const MutexLock lock(mutex_);
  collection_ = config.collection;
  detector_.ConfigureMarkers(!markers.step_start.empty() || !markers.step_end.empty(),
                             !markers.forward_start.empty());
  scheduler_.set_budget(config.op_events == OpEvents::kSynchronous ? 1 : config.overhead_budget);
  UpdateBlocked();
}

TimePoint Recorder::UpdateSchedule(const WorkloadStats& workload,
                                   std::span<const StepRecurrence> recurrences) {
  const MutexLock lock(mutex_);
  scheduler_.set_workload(workload);
  for (const StepRecurrence& recurrence : recurrences) scheduler_.ScheduleRecurrence(recurrence);
  scheduler_.OnTick(backend_.GetTime());
  ApplyTracing();
  return scheduler_.GetNextDeadline();
}

void Recorder::EndIntervalIfTracing() {
  const MutexLock lock(mutex_);
  scheduler_.EndIntervalIfTracing(backend_.GetTime());
}

void Recorder::EndIntervalAtExit() {
  const MutexLock lock(mutex_);
  scheduler_.EndIntervalAtExit(backend_.GetTime());
}

void Recorder::SetTraceSession(const TraceSession& session) {
  const MutexLock lock(mutex_);
  scheduler_.SetTraceSession(session);
}

RecorderOutput Recorder::TakeOutput() {
  const MutexLock lock(mutex_);
  return {scheduler_.TakeIntervals(), std::exchange(phase_markers_, {}), scheduler_.tracing()};
}

TrainingLoopStatus Recorder::GetStatus() {
  const MutexLock lock(mutex_);
  status_.source = detector_.source();
  status_.steps_state = detector_.state();
  status_.step_count = detector_.step_count();
  status_.phase = has_explicit_phases_ ? explicit_phase_ : detector_.phase();
  return status_;
}

void Recorder::UpdateBlocked() {
  scheduler_.SetBlocked(yielded_ || collection_ == Collection::kOff, backend_.GetTime());
  ApplyTracing();
}

void Recorder::ApplyTracing() {
  if (tracing_ == scheduler_.tracing()) return;
  tracing_ = scheduler_.tracing();
  backend_.SetTracing(tracing_);
}

}  // namespace stepscope::recording
