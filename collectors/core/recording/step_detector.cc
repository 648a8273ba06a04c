#include "collectors/core/recording/step_detector.h"

#include <utility>

namespace stepscope::recording {
namespace {

// After this many consecutive steps with a fetch, the loop's batches are assumed to come from it.
constexpr uint64_t kMinStepsWithFetch = 2;

}  // namespace

void StepDetector::ConfigureMarkers(bool has_step_marker, bool has_forward_marker) {
  has_forward_marker_ = has_forward_marker;
  if (has_step_marker == std::exchange(has_step_marker_, has_step_marker) ||
      source_ == StepSource::kExplicit) {
    return;
  }
  source_ = StepSource::kNone;
  state_ = CollectorState::Unavailable(has_step_marker ? StateReason::kMarkerNotSeen
                                                       : StateReason::kNoSource);
}

CollectorState StepDetector::state() const {
  const bool is_ambiguous =
      source_ == StepSource::kOptimizer && state_.active() && update_counter_.IsAmbiguous();
  return is_ambiguous ? CollectorState::Unavailable(StateReason::kAmbiguous) : state_;
}

OpQuery StepDetector::op_query() const {
  using enum LoopEvent::Type;
  if (entered_phase_ != Phase::kNone || update_depth_ > 0) return OpQuery::kNone;
  if (last_phase_event_ == kLoaderStart || last_phase_event_ == kFetchEnd) {
    return pass_count_ > 0 && evaluation_detector_.IsSuspected() ? OpQuery::kInference
                                                                 : OpQuery::kNone;
  }
  // With no fetch to end it, a wait for a queue or an iterator would count as forward.
  return phase_ == Phase::kForward && consecutive_steps_with_fetch_ < kMinStepsWithFetch
             ? OpQuery::kForwardStart
             : OpQuery::kNone;
}

std::optional<PhaseTransition> StepDetector::ProcessEvent(const LoopEvent& event) {
  using enum LoopEvent::Type;
  switch (event.type) {
    case kLoaderStart:
    case kFetchBegin:
      return ProcessInputRequest(event);
    case kFetchEnd:
      if (entered_phase_ != Phase::kData) return {};
      return EnterPhase(event, Phase::kNone, has_forward_marker_ ? Phase::kNone : Phase::kForward);
    case kEvaluationFetch:
      if (phase_.value_or(Phase::kNone) == Phase::kNone) return {};
      return EnterPhase(event, Phase::kNone, Phase::kNone);
    case kHostWaitEnd:
      if (op_query() != OpQuery::kForwardStart) return {};
      return EnterPhase(event, Phase::kNone, Phase::kForward);
    case kInferenceOp:
      if (op_query() != OpQuery::kInference) return {};
      evaluation_detector_.OnInferenceOp();
      return EnterPhase(event, Phase::kNone, Phase::kNone);
    case kForwardBegin:
      return EnterPhase(event, Phase::kForward, Phase::kForward);
    case kBackwardBegin:
      if (++pass_count_ == 1) DiscardDryRuns();
      has_captured_pass_ |= event.capturing;
      has_closure_ |= update_depth_ > 0;
      evaluation_detector_.OnBackwardBegin();
      return EnterPhase(event, Phase::kBackward, Phase::kBackward);
    case kBackwardEnd: {
      const bool expects_more_passes = pass_count_ - pass_count_at_step_ < passes_in_last_step_;
      return EnterPhase(event, Phase::kNone,
                        expects_more_passes ? Phase::kForward : Phase::kOptimizer);
    }
    case kBackwardFailure:
      return EnterPhase(event, Phase::kNone, Phase::kNone);
    case kCompiledCall:
      ran_compiled_code_since_update_ = true;
      return {};
    case kUpdateBegin:
      return ProcessUpdateBegin(event);
    case kUpdateEnd:
      return ProcessUpdateEnd(event);
    case kModuleEnd:
      return ProcessModuleEnd(event);
    case kMarkedStep:
    case kExplicitStep:
      break;
  }
  const StepSource source =
      event.type == kExplicitStep ? StepSource::kExplicit : StepSource::kMarker;
  if (!AcceptsSource(source)) return {};
  if (event.capturing) {
    MarkUnavailable(source, StateReason::kCapturedStep);
    return {};
  }
  const bool has_phases = phase_.has_value();
  PhaseTransition transition =
      EnterPhase(event, Phase::kNone, has_phases ? Phase::kForward : Phase::kNone);
  if (!has_phases) phase_.reset();
  EndSteps(source, 1, transition);
  return transition;
}

// Some frameworks step an optimizer before there are gradients, only to make it allocate its state.
void StepDetector::DiscardDryRuns() {
  update_counter_ = {};
  if (source() != StepSource::kOptimizer) return;
  source_ = StepSource::kNone;
  state_ = CollectorState::Unavailable(StateReason::kNoSource);
}

PhaseTransition StepDetector::EnterPhase(const LoopEvent& event, Phase entered, Phase predicted) {
  const PhaseTransition transition{InferEndedPhase(event), predicted};
  entered_phase_ = entered;
  phase_ = predicted;
  forward_progress_ = event.forward_progress;
  last_phase_event_ = event.type;
  return transition;
}

Phase StepDetector::InferEndedPhase(const LoopEvent& event) const {
  if (entered_phase_ != Phase::kNone && entered_phase_ != Phase::kOptimizer) return entered_phase_;
  const bool progress_known =
      event.forward_progress != LoopEvent::kUnknown && forward_progress_ != LoopEvent::kUnknown;
  const bool ran_forward = progress_known ? event.forward_progress != forward_progress_
                                          : event.type == LoopEvent::Type::kBackwardBegin;
  // Inside an update, only a closure runs forward, and a backward pass follows it.
  const bool closure = event.type == LoopEvent::Type::kBackwardBegin;
  if (entered_phase_ == Phase::kOptimizer && !closure) return entered_phase_;
  // Unscaling and clipping come between the last backward pass and the update.
  if (event.type == LoopEvent::Type::kUpdateBegin && pass_count_ > pass_count_at_update_) {
    return Phase::kOptimizer;
  }
  if (ran_forward && !has_forward_marker_) return Phase::kForward;
  // Starting a loader's workers is part of the wait for its first batch.
  if (last_phase_event_ == LoopEvent::Type::kLoaderStart && !ran_forward &&
      (event.type == LoopEvent::Type::kFetchBegin || event.type == LoopEvent::Type::kLoaderStart)) {
    return Phase::kData;
  }
  return update_depth_ > 0 && event.type == LoopEvent::Type::kUpdateEnd ? Phase::kOptimizer
                                                                        : Phase::kNone;
}

PhaseTransition StepDetector::ProcessInputRequest(const LoopEvent& event) {
  const bool is_fetch = event.type == LoopEvent::Type::kFetchBegin;
  fetched_since_update_ |= is_fetch;
  fetched_in_step_ |= is_fetch;
  // The start of a loader has no end event, so whether it was a data phase is inferred later.
  PhaseTransition transition =
      EnterPhase(event, is_fetch ? Phase::kData : Phase::kNone, Phase::kData);
  const bool ran_forward = transition.ended == Phase::kForward;
  const bool was_evaluation = is_fetch ? evaluation_detector_.OnFetchBegin(ran_forward)
                                       : evaluation_detector_.OnLoaderStart(ran_forward);
  transition.ends_evaluation = was_evaluation && pass_count_ > 0;
  return transition;
}

std::optional<PhaseTransition> StepDetector::ProcessUpdateBegin(const LoopEvent& event) {
  if (++update_depth_ > 1) return {};  // a wrapped optimizer
  optimizer_id_ = event.object_id;
  // An optimizer that runs in a gradient hook is part of the backward pass.
  if (entered_phase_ == Phase::kBackward && event.forward_progress == LoopEvent::kUnknown)
    return {};
  const bool had_closure = std::exchange(has_closure_, false);
  const bool was_predicted = phase_ == Phase::kOptimizer;
  const PhaseTransition transition = EnterPhase(event, Phase::kOptimizer, Phase::kOptimizer);
  // The phase continues, so a marker would only cost a GPU event. A closure begins with forward.
  if (transition.ended == Phase::kOptimizer && was_predicted && !had_closure) return {};
  return transition;
}

std::optional<PhaseTransition> StepDetector::ProcessUpdateEnd(const LoopEvent& event) {
  if (update_depth_ == 0) return {};  // it began before the hooks were installed
  if (update_depth_ > 1) {
    --update_depth_;
    return {};
  }
  const bool in_backward = entered_phase_ == Phase::kBackward;
  PhaseTransition transition = in_backward ? EnterPhase(event, Phase::kBackward, Phase::kBackward)
                                           : EnterPhase(event, Phase::kNone, Phase::kForward);
  update_depth_ = 0;
  if (event.capturing) {
    MarkUnavailable(StepSource::kOptimizer, StateReason::kCapturedStep);
    phase_.reset();  // a replay contains all the phases
  }
  pass_count_at_update_ = pass_count_;
  const UpdateCounter::Result result = update_counter_.AddUpdate(
      {.optimizer_id = optimizer_id_,
       .pass_count = pass_count_,
       .has_new_batch = std::exchange(fetched_since_update_, false),
       .has_hidden_pass =
           std::exchange(ran_compiled_code_since_update_, false) || has_captured_pass_});
  if (result.has_too_many_optimizers)
    MarkUnavailable(StepSource::kOptimizer, StateReason::kAmbiguous);
  if (result.ends_step && AcceptsSource(StepSource::kOptimizer)) {
    EndSteps(StepSource::kOptimizer, result.step_count, transition);
  }
  if (in_backward && !transition.ends_step) return {};
  return transition;
}

std::optional<PhaseTransition> StepDetector::ProcessModuleEnd(const LoopEvent& event) {
  using enum ModuleCounter::Action;
  const ModuleCounter::Action action = module_counter_.AddRun(event.object_id, event.module_role);
  if (action == kMarkAmbiguous) MarkUnavailable(StepSource::kXlaModule, StateReason::kAmbiguous);
  if (action == kRestartCount && source_ == StepSource::kXlaModule) source_ = StepSource::kNone;
  if (action == kNone || action == kMarkAmbiguous || !AcceptsSource(StepSource::kXlaModule))
    return {};
  PhaseTransition transition;
  EndSteps(StepSource::kXlaModule,
           source_ == StepSource::kXlaModule ? 1 : module_counter_.step_count(), transition);
  return transition;
}

bool StepDetector::AcceptsSource(StepSource source) const {
  if (has_step_marker_ && source < StepSource::kMarker) return false;
  return source > source_ || (source == source_ && state_.active());
}

void StepDetector::EndSteps(StepSource source, uint64_t count, PhaseTransition& transition) {
  transition.ends_step = true;
  transition.resets_steps = source != source_;
  transition.merges_steps = count > 1 && !transition.resets_steps;
  step_count_ = (transition.resets_steps ? 0 : step_count_) + count;
  source_ = source;
  state_ = {};
  evaluation_detector_.OnStepEnd();
  consecutive_steps_with_fetch_ =
      std::exchange(fetched_in_step_, false) ? consecutive_steps_with_fetch_ + 1 : 0;
  passes_in_last_step_ = pass_count_ - std::exchange(pass_count_at_step_, pass_count_);
}

void StepDetector::MarkUnavailable(StepSource source, StateReason reason) {
  if (!AcceptsSource(source)) return;
  source_ = source;
  state_ = CollectorState::Unavailable(reason);
}

}  // namespace stepscope::recording
