#pragma once

#include <optional>

#include "collectors/core/attribution/step_assembler.h"
#include "collectors/core/types/series_map.h"

namespace stepscope::metrics {

// Records the valid durations of steps and their phases. Background thread only.
class StepTimes {
 public:
  void ObserveStep(const attribution::FinishedStep& step, Duration median_step_duration,
                   SeriesMap& output);

  // The start of the last timed step, and the end of the last step.
  std::optional<TimePoint> last_start() const { return last_start_; }
  std::optional<TimePoint> last_end() const { return last_end_; }

 private:
  std::optional<TimePoint> last_start_;
  std::optional<TimePoint> last_end_;
};

}  // namespace stepscope::metrics
