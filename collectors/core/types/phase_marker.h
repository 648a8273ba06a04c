#pragma once

#include "common/base/clock.h"
#include "common/model/label_values.h"

namespace stepscope::inline types {

// A change of phase, or the end of a step.
struct PhaseTransition {
  Phase ended = Phase::kNone;  // inferred when the phase ends
  Phase next = Phase::kNone;   // a prediction, unless the loop event itself begins that phase
  bool ends_step = false;
  // The step source has changed, which invalidates the steps counted so far.
  bool resets_steps = false;
  // Several steps have ended since the last transition that ended one, so they cannot be timed.
  bool merges_steps = false;
  // The data and forward phases since the last backward pass, including `ended`, were evaluation.
  bool ends_evaluation = false;
};

// A transition and the time at which the host reached it.
struct PhaseMarker {
  TimePoint host_time;
  PhaseTransition transition;
  bool has_event = false;       // the StreamClock holds a timing event for it
  bool timing_invalid = false;  // neither clock is valid for the adjacent steps
};

}  // namespace stepscope::inline types
