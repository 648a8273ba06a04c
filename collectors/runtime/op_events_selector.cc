#include "collectors/runtime/op_events_selector.h"

namespace stepscope::runtime {

CollectorState OpEventsSelector::Update() {
  const MutexLock lock(mutex_);
  CollectorState state;
  if (mode_ == OpEvents::kOff) {
    state = CollectorState::Off();
  } else if (mode_ == OpEvents::kAuto && tracer_.CanTrace()) {
    state = CollectorState::Off(StateReason::kCuptiActive);
  }
  recorder_.SetOpEventsEnabled(state.active());
  return state;
}

}  // namespace stepscope::runtime
