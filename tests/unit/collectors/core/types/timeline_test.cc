#include "collectors/core/types/timeline.h"

#include <gtest/gtest.h>

#include <random>

namespace stepscope {
namespace {

TEST(Timeline, SupportsQueriesInAnyOrder) {
  Timeline<int> timeline;
  for (int i = 1; i <= 100; ++i) timeline.Set(FromNanoseconds(10 * i), i);
  std::mt19937 rng(3);
  for (int i = 0, time = 0; i < 5000; ++i) {
    time = i % 20 == 0 ? static_cast<int>(rng() % 1100) : time + static_cast<int>(rng() % 70);
    ASSERT_EQ(timeline.GetValueAt(FromNanoseconds(time)), std::min(time / 10, 100)) << time;
  }
}

}  // namespace
}  // namespace stepscope
