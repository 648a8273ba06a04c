#include "collectors/core/attribution/step_assembler.h"

#include <algorithm>

namespace stepscope::attribution {

std::vector<FinishedStep> StepAssembler::PollFinishedSteps(bool force) {
  std::vector<FinishedStep> finished;
  for (; !markers_.empty(); markers_.pop_front()) {
    const PhaseMarker& marker = markers_.front();
    StreamClock::ReadResult result;
    if (marker.has_event) result = clock_.ReadOldestEvent();
    if (result.pending) {
      if (!force && markers_.size() <= kMaxPendingMarkers) break;
      clock_.DiscardOldestEvent();
    }
    const StreamTimestamp timestamp =
        result.timestamp.value_or(StreamTimestamp::FromHostTime(marker.host_time));
    const bool timing_invalid = marker.timing_invalid || (marker.has_event && !result.timestamp);
    step_.timing_invalid |= timing_invalid;

    if (last_timestamp_ && marker.transition.ended != Phase::kNone) {
      std::optional<Duration>& total = step_.phase_durations[ToIndex(marker.transition.ended)];
      total = total.value_or(0ns) + std::max(timestamp.GetElapsedSince(*last_timestamp_), 0ns);
    }
    if (marker.transition.ends_evaluation) step_.phase_durations = confirmed_phase_durations_;
    if (marker.transition.ended == Phase::kBackward ||
        marker.transition.ended == Phase::kOptimizer) {
      confirmed_phase_durations_ = step_.phase_durations;
    }
    last_timestamp_ = timestamp;
    if (!marker.transition.ends_step) continue;

    step_.end = timestamp;
    step_.resets_steps = marker.transition.resets_steps;
    if (step_.resets_steps) step_.begin.reset();
    finished.push_back(step_);
    confirmed_phase_durations_ = {};
    step_ = {.number = step_.number + 1, .begin = timestamp, .timing_invalid = timing_invalid};
  }
  return finished;
}

}  // namespace stepscope::attribution
