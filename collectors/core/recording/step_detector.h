#pragma once

#include <cstdint>
#include <optional>

#include "collectors/core/recording/evaluation_detector.h"
#include "collectors/core/recording/loop_event.h"
#include "collectors/core/recording/module_counter.h"
#include "collectors/core/recording/update_counter.h"
#include "collectors/core/types/phase_marker.h"
#include "common/model/collector_state.h"
#include "common/model/label_values.h"

namespace stepscope::recording {

// A state machine that detects steps and phases from loop events. It has no side effects and is not
// thread-safe.
class StepDetector {
 public:
  // Ignores the loop events that the configured markers replace.
  void ConfigureMarkers(bool has_step_marker, bool has_forward_marker);

  // Returns std::nullopt if `event` neither changes the phase nor ends a step.
  std::optional<PhaseTransition> ProcessEvent(const LoopEvent& event);

  StepSource source() const { return state().active() ? source_ : StepSource::kNone; }
  CollectorState state() const;
  uint64_t step_count() const { return step_count_; }
  // Returns std::nullopt until an event has indicated a phase.
  std::optional<Phase> phase() const { return phase_; }
  // What the ops that follow the last event should be inspected for.
  OpQuery op_query() const;

 private:
  void DiscardDryRuns();
  PhaseTransition EnterPhase(const LoopEvent& event, Phase entered, Phase predicted);
  Phase InferEndedPhase(const LoopEvent& event) const;
  PhaseTransition ProcessInputRequest(const LoopEvent& event);
  std::optional<PhaseTransition> ProcessUpdateBegin(const LoopEvent& event);
  std::optional<PhaseTransition> ProcessUpdateEnd(const LoopEvent& event);
  std::optional<PhaseTransition> ProcessModuleEnd(const LoopEvent& event);
  bool AcceptsSource(StepSource source) const;
  void EndSteps(StepSource source, uint64_t count, PhaseTransition& transition);
  void MarkUnavailable(StepSource source, StateReason reason);

  bool has_step_marker_ = false;
  bool has_forward_marker_ = false;
  StepSource source_ = StepSource::kNone;
  CollectorState state_ = CollectorState::Unavailable(StateReason::kNoSource);
  uint64_t step_count_ = 0;

  Phase entered_phase_ = Phase::kNone;  // kNone outside the phases that have their own events
  std::optional<Phase> phase_;
  uint64_t forward_progress_ = LoopEvent::kUnknown;
  LoopEvent::Type last_phase_event_ = LoopEvent::Type::kExplicitStep;

  EvaluationDetector evaluation_detector_;
  bool fetched_in_step_ = false;
  uint64_t consecutive_steps_with_fetch_ = 0;

  uint64_t pass_count_ = 0;  // of backward passes
  uint64_t pass_count_at_step_ = 0;
  uint64_t passes_in_last_step_ = 0;
  uint64_t pass_count_at_update_ = 0;
  bool has_captured_pass_ = false;  // graph replays run backward passes that produce no event
  bool fetched_since_update_ = false;
  bool ran_compiled_code_since_update_ = false;
  bool has_closure_ = false;  // the last update ran a backward pass
  int update_depth_ = 0;
  uint64_t optimizer_id_ = 0;
  UpdateCounter update_counter_;
  ModuleCounter module_counter_;
};

}  // namespace stepscope::recording
