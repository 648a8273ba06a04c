#include "common/model/normalize.h"

#include <gtest/gtest.h>

namespace stepscope::inline model {
namespace {

TEST(NormalizeSnapshot, MergesSeriesWhoseLabelsBecomeEqual) {
  Snapshot snapshot{.series = {{Metric::kRangeDuration, {"a\xff"}, 1, 1, {{0, 1}, {5, 2}}},
                               {Metric::kRangeDuration, {"a\xfe"}, 2, 1, {{-1, 4}, {5, 8}}}}};
  NormalizeSnapshot(snapshot);
  const Series sum{Metric::kRangeDuration, {"a\uFFFD"}, 3, 2, {{-1, 4}, {0, 1}, {5, 10}}};
  EXPECT_EQ(snapshot.series, std::vector{sum});
}

TEST(NormalizeSnapshot, DoesNotSumGauges) {
  const Series active{Metric::kPhaseActive, {"data"}, 1};
  Snapshot snapshot{.series = {active, active}};
  NormalizeSnapshot(snapshot);
  EXPECT_EQ(snapshot.series, std::vector{active});
}

}  // namespace
}  // namespace stepscope::inline model
