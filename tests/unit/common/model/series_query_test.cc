#include "common/model/series_query.h"

#include <gtest/gtest.h>

#include "common/model/histogram_buckets.h"

namespace stepscope::inline model {
namespace {

TEST(SumBy, GroupsTheSeriesOfAllProcessesByLabel) {
  const auto make_process = [](std::string_view collective, std::string_view group, double value) {
    return Process{.snapshot = {.series = {MakeSeries(
                                    Metric::kCollectives,
                                    {{"collective", collective}, {"group", group}}, value)}}};
  };
  const std::vector processes{make_process("send", "a", 1), make_process("send", "b", 2),
                              make_process("recv", "a", 4)};
  const auto sums = SumBy(processes, Metric::kCollectives, {"collective"});
  EXPECT_EQ(sums.at("send").value, 3);
  EXPECT_EQ(sums.at("recv").value, 4);
  EXPECT_EQ(SumSeries(processes, Metric::kCollectives).value().value, 7);
  EXPECT_FALSE(SumSeries(processes, Metric::kSteps));
}

TEST(EstimateQuantile, IsWithinTheDocumentedError) {
  const Series histogram{.buckets = {{GetBucketIndex(0.1), 90}, {GetBucketIndex(3), 10}}};
  EXPECT_NEAR(EstimateQuantile(histogram, 0.5), 0.1, 0.1 * 0.022);
  EXPECT_NEAR(EstimateQuantile(histogram, 0.99), 3, 3 * 0.022);
}

}  // namespace
}  // namespace stepscope::inline model
