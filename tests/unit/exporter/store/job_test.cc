#include "exporter/store/job.h"

#include <gtest/gtest.h>

namespace stepscope::store {
namespace {

Job MakeJob(const std::vector<Series>& series) {
  return {"job", {{"", true, {.training_job = "job", .rank = "0", .series = series}, "0"}}};
}

TEST(SubtractJob, SubtractsCountersAndHistogramsButNotGauges) {
  const Job earlier = MakeJob({{Metric::kSteps, {}, 10},
                               {Metric::kStepDuration, {}, 5, 1, {{1, 8}}},
                               {Metric::kOverheadRatio, {}, 0.5}});
  const Job now = MakeJob({{Metric::kSteps, {}, 15},
                           {Metric::kStepDuration, {}, 9, 1, {{0, 2}, {1, 11}}},
                           {Metric::kOverheadRatio, {}, 0.25}});
  const std::vector<Series> expected{{Metric::kSteps, {}, 5},
                                     {Metric::kStepDuration, {}, 4, 0, {{0, 2}, {1, 3}}},
                                     {Metric::kOverheadRatio, {}, 0.25}};
  EXPECT_EQ(SubtractJob(now, EncodeSnapshots(earlier)).processes[0].snapshot.series, expected);
}

TEST(SubtractJob, RestartedRankKeepsItsTotals) {
  const Job earlier =
      MakeJob({{Metric::kSteps, {}, 10}, {Metric::kStepDuration, {}, 1, 0, {{1, 9}}}});
  const Job now = MakeJob({{Metric::kSteps, {}, 12}, {Metric::kStepDuration, {}, 2, 0, {{2, 11}}}});
  EXPECT_EQ(SubtractJob(now, EncodeSnapshots(earlier)).processes[0].snapshot,
            now.processes[0].snapshot);
}

}  // namespace
}  // namespace stepscope::store
