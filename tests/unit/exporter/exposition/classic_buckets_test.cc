#include "exporter/exposition/classic_buckets.h"

#include <gmock/gmock.h>

#include "common/model/histogram_buckets.h"

namespace stepscope::exposition {
namespace {

using testing::ElementsAre;

TEST(ClassicBuckets, PowerOfTwoBoundsAreExact) {
  const Series histogram{.zero_count = 1,
                         .buckets = {{GetBucketIndex(1), 2},
                                     {GetBucketIndex(1.001), 4},
                                     {GetBucketIndex(4), 8},
                                     {GetBucketIndex(99), 16}}};
  EXPECT_THAT(ComputeCumulativeCounts(histogram, GetClassicBounds({-2, 2, 2})),
              ElementsAre(1, 3, 15, 31));
}

TEST(ClassicBuckets, OtherBoundsAreWithinThreePercent) {
  for (const double bound : {0.001, 0.05, 0.1, 0.3, 2.5, 10.0, 1e6}) {
    const Series histogram{
        .buckets = {{GetBucketIndex(bound * 0.97), 1}, {GetBucketIndex(bound * 1.03), 1}}};
    EXPECT_THAT(ComputeCumulativeCounts(histogram, {&bound, 1}), ElementsAre(1, 2)) << bound;
  }
}

TEST(ClassicBuckets, SizeEqualToABoundIsCountedUnderIt) {
  for (const double bound : {5.0, 10.0, 3e6}) {
    const Series histogram{.metric = Metric::kMemcpySize, .buckets = {{GetBucketIndex(bound), 1}}};
    EXPECT_THAT(ComputeCumulativeCounts(histogram, {&bound, 1}), ElementsAre(1, 1)) << bound;
  }
}

TEST(ClassicBuckets, BoundAddedLaterUsesTheExcessOfAHigherBound) {
  const Series histogram{.metric = Metric::kCustomDistribution,
                         .buckets = {{GetBucketIndex(100), 10}},
                         .bound_excesses = {{101, 4}}};
  EXPECT_THAT(ComputeCumulativeCounts(histogram, std::vector{100.0, 101.0, 200.0}),
              ElementsAre(6, 6, 10, 10));
}

}  // namespace
}  // namespace stepscope::exposition
