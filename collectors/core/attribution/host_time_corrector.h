#pragma once

#include <optional>

#include "collectors/core/attribution/step_assembler.h"

namespace stepscope::attribution {

// Corrects the steps of a GPU job whose stream is unknown, which have only host times. A traced
// step ends with its last record. An untraced step is timed only if the host has not recently run
// ahead of the GPU. Background thread only.
class HostTimeCorrector {
 public:
  // `last_record_end` is std::nullopt for an untraced step.
  void CorrectStep(FinishedStep& step, std::optional<TimePoint> last_record_end,
                   Duration median_step_duration);

 private:
  TimePoint previous_end_;
  bool previous_end_known_ = true;
  int cooldown_steps_ = 0;  // the traced steps that remain until host times are valid again
};

}  // namespace stepscope::attribution
