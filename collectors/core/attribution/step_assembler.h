#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "collectors/core/types/phase_marker.h"
#include "collectors/core/types/stream_clock.h"

namespace stepscope::attribution {

// Indexed by Phase. std::nullopt for a phase that was not detected.
using PhaseDurations = std::array<std::optional<Duration>, kPhaseLabels.size()>;

struct FinishedStep {
  uint64_t number = 0;  // in the scheduler's numbering
  std::optional<StreamTimestamp> begin;
  StreamTimestamp end;
  bool resets_steps = false;    // see PhaseTransition
  bool timing_invalid = false;  // see PhaseMarker
  PhaseDurations phase_durations;

  // Whether both ends are valid, and are both GPU times or both host times.
  bool IsTimed() const { return begin && !timing_invalid && begin->IsOnGpu() == end.IsOnGpu(); }
  Duration GetDuration() const { return begin ? std::max(end.GetElapsedSince(*begin), 0ns) : 0ns; }
};

// Assembles steps from phase markers as the GPU reaches them. Background thread only.
class StepAssembler {
 public:
  // Beyond this backlog, the oldest timing event is assumed never to complete, and its step is
  // finished untimed. That also bounds the tracing intervals that wait for these steps.
  static constexpr size_t kMaxPendingMarkers = 4096;

  explicit StepAssembler(StreamClock& clock) : clock_(clock) {}

  void AddPhaseMarkers(std::span<const PhaseMarker> markers) {
    markers_.insert(markers_.end(), markers.begin(), markers.end());
  }

  // Returns the steps that the GPU has finished since the previous call. With `force`, it also
  // returns the unfinished steps, untimed.
  std::vector<FinishedStep> PollFinishedSteps(bool force);

 private:
  StreamClock& clock_;
  std::deque<PhaseMarker> markers_;
  std::optional<StreamTimestamp> last_timestamp_;
  FinishedStep step_;
  // The durations in `step_` at its last backward pass or update. The rest may be evaluation.
  PhaseDurations confirmed_phase_durations_;
};

}  // namespace stepscope::attribution
