#include "collectors/core/recording/window_sampling.h"

#include <gtest/gtest.h>

namespace stepscope::recording {
namespace {

TEST(WindowSampling, WindowsAreNestedAcrossLevels) {
  for (uint64_t block = 0; block < 500; ++block) {
    const uint64_t window = SelectWindowInBlock(block, 7);
    EXPECT_EQ(window >> 7, block);
    for (int level = 0; level < 7; ++level) EXPECT_EQ(FindNextWindow(window, level), window);
  }
}

TEST(WindowSampling, SamplesPeriodicWorkProportionally) {
  for (const uint64_t period : {2, 8, 10}) {
    int hit_count = 0;
    for (uint64_t block = 0; block < 20000; ++block)
      hit_count += SelectWindowInBlock(block, 6) % period == 0;
    EXPECT_NEAR(hit_count * period / 20000.0, 1, 0.06) << period;
  }
}

}  // namespace
}  // namespace stepscope::recording
