#include "collectors/core/estimation/cost_scale.h"

#include <gtest/gtest.h>

#include <random>

namespace stepscope::estimation {
namespace {

TEST(CostScale, IgnoresNoiseAndOutliers) {
  std::mt19937 rng(5);
  CostScale noisy;
  CostScale with_outliers;
  int false_positive_count = 0;
  for (int window = 0; window < 2000; ++window) {
    noisy.AddSample(std::normal_distribution(1.0, 50.0)(rng), 1);
    with_outliers.AddSample(window % 8 == 0 ? 1000 : 1, 1);
    false_positive_count += noisy.value() != 1 ? 1 : 0;
    EXPECT_EQ(with_outliers.value(), 1);
  }
  EXPECT_LT(false_positive_count, 40);
}

}  // namespace
}  // namespace stepscope::estimation
