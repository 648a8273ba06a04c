#include "collectors/core/metrics/step_times.h"

#include "collectors/core/types/workload_stats.h"

namespace stepscope::metrics {

void StepTimes::ObserveStep(const attribution::FinishedStep& step, Duration median_step_duration,
                            SeriesMap& output) {
  last_end_ = step.end.wall_time;
  if (step.resets_steps) last_start_.reset();
  if (!step.IsTimed()) return;
  last_start_ = step.end.wall_time - step.GetDuration();
  output[{Metric::kStepDuration}].Observe(ToSeconds(step.GetDuration()));
  for (size_t phase = 0; phase < step.phase_durations.size(); ++phase) {
    const std::optional<Duration> duration = step.phase_durations[phase];
    if (!duration) continue;
    // The forward phase is inferred. If it alone makes the step an overrun, it includes a
    // checkpoint or an evaluation.
    if (phase == ToIndex(Phase::kForward) && median_step_duration != 0ns &&
        median_step_duration + *duration > GetOverrunThreshold(median_step_duration)) {
      continue;
    }
    output[{.metric = Metric::kPhaseDuration, .kind = static_cast<uint8_t>(phase)}].Observe(
        ToSeconds(*duration));
  }
}

}  // namespace stepscope::metrics
