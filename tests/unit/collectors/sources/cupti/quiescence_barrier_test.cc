#include "collectors/sources/cupti/quiescence_barrier.h"

#include <gmock/gmock.h>

namespace stepscope::cupti {
namespace {

TEST(QuiescenceBarrier, RunsActionOnlyWithoutActiveCalls) {
  QuiescenceBarrier barrier;
  int run_count = 0;
  barrier.EnterCall();
  barrier.RunIfQuiescent([&] { ++run_count; });
  EXPECT_EQ(run_count, 0);
  // The second call proceeds after the timeout, although UnblockCalls() is never called.
  std::jthread([&] {
    barrier.EnterCall();
    EXPECT_FALSE(barrier.LeaveCall());
  }).join();
  EXPECT_TRUE(barrier.LeaveCall());
  barrier.RunIfQuiescent([&] { ++run_count; });
  EXPECT_EQ(run_count, 1);
}

}  // namespace
}  // namespace stepscope::cupti
