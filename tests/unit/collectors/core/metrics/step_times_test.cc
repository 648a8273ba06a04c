#include "collectors/core/metrics/step_times.h"

#include <gtest/gtest.h>

namespace stepscope::metrics {
namespace {

// Returns the forward time that is recorded for one step, in a job whose median step takes 100 ms.
double GetRecordedForwardSeconds(Duration data, Duration forward) {
  attribution::FinishedStep step{.begin = StreamTimestamp::FromHostTime(TimePoint{}),
                                 .end = StreamTimestamp::FromHostTime(TimePoint{data + forward})};
  step.phase_durations[ToIndex(Phase::kData)] = data;
  step.phase_durations[ToIndex(Phase::kForward)] = forward;
  SeriesMap output;
  StepTimes().ObserveStep(step, 100ms, output);
  return output[{.metric = Metric::kPhaseDuration, .kind = static_cast<uint8_t>(Phase::kForward)}]
      .sum();
}

TEST(StepTimes, OmitsForwardPhaseOnlyIfItCausesTheOverrun) {
  EXPECT_DOUBLE_EQ(GetRecordedForwardSeconds(5s, 30ms), 0.03);
  EXPECT_EQ(GetRecordedForwardSeconds(1ms, 5s), 0);
}

}  // namespace
}  // namespace stepscope::metrics
