#include "common/model/histogram_buckets.h"

#include <gtest/gtest.h>

#include <cmath>

namespace stepscope::inline model {
namespace {

TEST(HistogramBuckets, PowersOfTwoAreUpperBounds) {
  for (int power = -40; power <= 40; ++power) {
    const double bound = std::ldexp(1.0, power);
    EXPECT_EQ(GetBucketUpperBound(GetBucketIndex(bound)), bound);
    EXPECT_EQ(GetBucketIndex(bound * 1.000001), GetBucketIndex(bound) + 1);
  }
}

TEST(HistogramBuckets, ValueIsWithinFivePercentOfItsBound) {
  for (int i = -2000; i < 2000; ++i) {
    const double value = std::pow(1.013, i);
    EXPECT_NEAR(GetBucketUpperBound(GetBucketIndex(value)) / value, 1.025, 0.0250001) << value;
  }
}

TEST(HistogramBuckets, ClampsValuesOutsideTheScale) {
  EXPECT_EQ(GetBucketIndex(1e-300), kMinBucket);
  EXPECT_EQ(GetBucketIndex(INFINITY), kMaxBucket);
}

}  // namespace
}  // namespace stepscope::inline model
