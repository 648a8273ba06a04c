#include "collectors/runtime/background_thread.h"

#include <gmock/gmock.h>

#include <array>
#include <stdexcept>
#include <thread>
#include <utility>

#include "common/base/exception_guard.h"

namespace stepscope::runtime {
namespace {

// Never destroyed, as BackgroundThread requires. Without a wake-up, it sleeps for an hour.
struct CountingThread {
  std::array<std::atomic<int>, 3> counts{};  // indexed by IterationKind
  std::atomic<bool> throws = false;
  BackgroundThread thread{[this](IterationKind kind) {
    ++counts[std::to_underlying(kind)];
    if (throws) throw std::runtime_error("injected failure");
    return Now() + 1h;
  }};

  int GetCount(IterationKind kind) const { return counts[std::to_underlying(kind)]; }
};

TEST(BackgroundThread, RunsRequestedIterationsUntilFinal) {
  static CountingThread& counter = *new CountingThread;
  counter.thread.Start();
  for (int expected = 1; expected <= 100; ++expected) {
    counter.thread.RunIterationAndWait(IterationKind::kFlush);
    ASSERT_EQ(counter.GetCount(IterationKind::kFlush), expected);
  }
  counter.thread.RunIterationAndWait(IterationKind::kFinal);
  counter.thread.RunIterationAndWait(IterationKind::kFlush);
  EXPECT_EQ(counter.GetCount(IterationKind::kFinal), 1);
  EXPECT_EQ(counter.GetCount(IterationKind::kFlush), 100);
}

TEST(BackgroundThread, CoalescesRepeatedWakes) {
  static CountingThread& counter = *new CountingThread;
  for (int i = 0; i < 1000; ++i) counter.thread.Wake();
  counter.thread.Start();
  const TimePoint deadline = Now() + 60s;
  while (counter.GetCount(IterationKind::kPeriodic) < 2 && Now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
  std::this_thread::sleep_for(20ms);
  EXPECT_EQ(counter.GetCount(IterationKind::kPeriodic), 2);  // at the start, and for the wakes
}

TEST(BackgroundThread, CountsExceptionAndContinues) {
  static CountingThread& counter = *new CountingThread;
  const uint64_t initial_error_count = GetInternalErrorCount(Component::kRuntime);
  counter.throws = true;
  counter.thread.Start();
  counter.thread.RunIterationAndWait(IterationKind::kFlush);
  counter.throws = false;
  counter.thread.RunIterationAndWait(IterationKind::kFinal);
  EXPECT_GT(GetInternalErrorCount(Component::kRuntime), initial_error_count);
  EXPECT_EQ(counter.GetCount(IterationKind::kFinal), 1);
}

}  // namespace
}  // namespace stepscope::runtime
