#include "collectors/core/recording/host_events.h"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace stepscope::recording {
namespace {

TEST(HostEvents, CountsEveryDroppedEventWhileTheConsumerIsStalled) {
  NameTable names;
  HostEvents events(names, [] {});
  constexpr size_t kThreadCount = 64;
  constexpr size_t kScopeCount = ThreadEventBuffer::kCapacity;
  std::vector<std::jthread> threads;
  threads.reserve(kThreadCount);
  for (size_t i = 0; i < kThreadCount; ++i) {
    threads.emplace_back([&] {
      ThreadEventBuffer& buffer = *events.GetThreadBuffer();
      for (size_t scope = 0; scope < kScopeCount; ++scope) {
        buffer.OpenScope({1, 2, ScopeKind::kOp});
        buffer.CloseScope(1);
      }
    });
  }
  threads.clear();
  const std::vector<HostEvent> drained = events.DrainBefore(kNever);
  const size_t reset_count =
      std::ranges::count(drained, HostEvent::Type::kResetThread, &HostEvent::type);
  EXPECT_GT(events.GetDroppedCount(), 0);
  EXPECT_EQ(drained.size() - reset_count + events.GetDroppedCount(),
            2 * kThreadCount * kScopeCount);
}

TEST(HostEvents, ThreadBeyondTheLimitTracksScopesAndCountsItsEvents) {
  NameTable names;
  HostEvents events(names, [] {}, /*max_threads=*/1);
  EXPECT_EQ(events.GetThreadBuffer()->index(), 0);
  std::jthread([&] {
    ThreadEventBuffer& buffer = *events.GetThreadBuffer();
    EXPECT_EQ(buffer.index(), kNoThread);
    buffer.OpenScope({1, 2, ScopeKind::kRange, Role::kStep});
    EXPECT_TRUE(buffer.HasOpenScope(Role::kStep));
    buffer.CloseScope(1);
  }).join();
  EXPECT_TRUE(events.DrainBefore(kNever).empty());
  EXPECT_EQ(events.GetDroppedCount(), 2);
}

TEST(HostEvents, NewBufferDoesNotInitializeItsRing) {
  NameTable names;
  HostEvents events(names, [] {});
  const auto count_page_faults = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return static_cast<size_t>(usage.ru_minflt);
  };
  const size_t initial_fault_count = count_page_faults();
  ASSERT_NE(events.GetThreadBuffer(), nullptr);
  EXPECT_LT(count_page_faults() - initial_fault_count,
            sizeof(ThreadEventBuffer) / getpagesize() / 2);
}

}  // namespace
}  // namespace stepscope::recording
