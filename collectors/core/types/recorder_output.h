#pragma once

#include <vector>

#include "collectors/core/types/phase_marker.h"
#include "collectors/core/types/tracing_interval.h"

namespace stepscope::inline types {

// What the Recorder passes to the background pipeline in one iteration.
struct RecorderOutput {
  std::vector<TracingInterval> intervals;
  std::vector<PhaseMarker> markers;
  bool tracing = false;  // whether the interval that is still open is traced
};

}  // namespace stepscope::inline types
