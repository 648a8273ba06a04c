#include "collectors/core/recording/thread_clock.h"

#include <gtest/gtest.h>

#include <utility>

namespace stepscope::recording {
namespace {

TEST(ThreadClock, IsStrictlyIncreasingAndMatchesNow) {
  constexpr Duration kTolerance = 300ns;
  ThreadClock clock;
  int64_t read_count = 0;
  int64_t mismatch_count = 0;
  TimePoint previous;
  for (const TimePoint end = Now() + 100ms; previous < end; ++read_count) {
    const TimePoint before = Now();
    const TimePoint time = clock.Read();
    mismatch_count += time < before - kTolerance || time > Now() + kTolerance ? 1 : 0;
    ASSERT_GT(time, std::exchange(previous, time));
  }
  EXPECT_LE(mismatch_count, read_count / 1000);  // the cores' counters may disagree
}

}  // namespace
}  // namespace stepscope::recording
