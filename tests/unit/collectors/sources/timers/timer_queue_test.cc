#include "collectors/sources/timers/timer_queue.h"

#include <gmock/gmock.h>

namespace stepscope::timers {
namespace {

TEST(TimerQueue, DropsIntervalsOnlyWhileFull) {
  const platform::GpuRuntime gpu_runtime;
  platform::EventPool event_pool(gpu_runtime, nullptr);
  recording::UserMetrics metrics;
  const auto interval = std::make_shared<Interval>(event_pool, TimerClock::kWall, nullptr);
  interval->Stop();
  TimerQueue queue;
  for (size_t i = 0; i < TimerQueue::kMaxPendingIntervals + 2; ++i) {
    queue.Add(interval, metrics.other_timers());
  }
  EXPECT_EQ(queue.dropped_count(), 2);
  queue.Poll();
  EXPECT_EQ(metrics.ToSeries().size(), 1);
  queue.Add(interval, metrics.other_timers());
  EXPECT_EQ(queue.dropped_count(), 2);
}

}  // namespace
}  // namespace stepscope::timers
