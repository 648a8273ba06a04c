#include "collectors/sources/timers/interval.h"

#include <gmock/gmock.h>

#include <thread>

namespace stepscope::timers {
namespace {

TEST(Interval, UsesHostClockWithoutContext) {
  const platform::GpuRuntime gpu_runtime;
  platform::EventPool event_pool(gpu_runtime, nullptr);
  Interval interval(event_pool, TimerClock::kDevice, nullptr);
  std::this_thread::sleep_for(1ms);
  interval.Stop();
  ASSERT_EQ(interval.Poll(), platform::EventStatus::kDone);
  EXPECT_GE(interval.GetElapsedTime(), 1ms);
}

TEST(Interval, RejectsStreamWithoutContext) {
  const platform::GpuRuntime gpu_runtime;
  platform::EventPool event_pool(gpu_runtime, nullptr);
  int stream = 0;
  Interval interval(event_pool, TimerClock::kWall, &stream);
  interval.Stop();
  EXPECT_EQ(interval.error(), TimerError::kContextMismatch);
  EXPECT_EQ(interval.Poll(), platform::EventStatus::kFailed);
}

}  // namespace
}  // namespace stepscope::timers
