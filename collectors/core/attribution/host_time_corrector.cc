#include "collectors/core/attribution/host_time_corrector.h"

#include <algorithm>
#include <utility>

namespace stepscope::attribution {

namespace {

// A host that runs ahead still synchronizes occasionally, so one synchronized step is insufficient.
constexpr int kHostTimeCooldownSteps = 8;

}  // namespace

void HostTimeCorrector::CorrectStep(FinishedStep& step, std::optional<TimePoint> last_record_end,
                                    Duration median_step_duration) {
  if (last_record_end) {
    const bool ran_ahead = *last_record_end - step.end.wall_time > median_step_duration / 20 + 50us;
    cooldown_steps_ = ran_ahead ? kHostTimeCooldownSteps : std::max(cooldown_steps_ - 1, 0);
    step.end = StreamTimestamp::FromHostTime(std::max(step.end.wall_time, *last_record_end));
  }
  if (step.begin) {
    step.begin = StreamTimestamp::FromHostTime(std::max(step.begin->wall_time, previous_end_));
  }
  if (cooldown_steps_ > 0) step.phase_durations = {};
  const bool end_known = last_record_end || cooldown_steps_ == 0;
  const bool begin_known = std::exchange(previous_end_known_, end_known);
  step.timing_invalid |= !begin_known || !end_known;
  previous_end_ = step.end.wall_time;
}

}  // namespace stepscope::attribution
