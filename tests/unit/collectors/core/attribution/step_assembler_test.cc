#include "collectors/core/attribution/step_assembler.h"

#include <gtest/gtest.h>

namespace stepscope::attribution {
namespace {

// Event 0 never completes, and event `i` completes at `i` seconds.
class StuckEventClock : public StreamClock {
  bool RecordEvent(const Stream&, TimePoint) override { return true; }
  ReadResult ReadOldestEvent() override {
    if (oldest_index_ == 0) return {.pending = true};
    const Duration time = oldest_index_++ * 1s;
    return {.timestamp = StreamTimestamp{TimePoint(time), time, 1}};
  }
  void DiscardOldestEvent() override { ++oldest_index_; }

  int oldest_index_ = 0;
};

TEST(StepAssembler, EventThatNeverCompletesIsDiscardedAtTheBacklogLimit) {
  StuckEventClock clock;
  StepAssembler assembler(clock);
  const PhaseMarker step_end{.transition = {.ends_step = true}, .has_event = true};
  assembler.AddPhaseMarkers(std::vector(StepAssembler::kMaxPendingMarkers, step_end));
  EXPECT_TRUE(assembler.PollFinishedSteps(false).empty());
  assembler.AddPhaseMarkers({&step_end, 1});
  const std::vector<FinishedStep> steps = assembler.PollFinishedSteps(false);
  ASSERT_EQ(steps.size(), StepAssembler::kMaxPendingMarkers + 1);
  EXPECT_FALSE(steps[1].IsTimed());
  EXPECT_TRUE(steps[2].IsTimed());
  EXPECT_EQ(steps[2].GetDuration(), 1s);
}

}  // namespace
}  // namespace stepscope::attribution
