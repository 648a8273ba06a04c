#include "collectors/runtime/snapshot_builder.h"

#include <gmock/gmock.h>

#include "common/base/exception_guard.h"
#include "tests/support/null_stream_clock.h"

namespace stepscope::runtime {
namespace {

std::vector<Series> BuildMetricSeries(Metric metric, const ProcessStatus& status) {
  const NameTable names;
  NullStreamClock clock;
  const metrics::Aggregator aggregator(names, clock, Now());
  std::vector<Series> series = BuildSnapshot(status, aggregator, names).series;
  std::erase_if(series, [&](const Series& candidate) { return candidate.metric != metric; });
  return series;
}

TEST(SnapshotBuilder, ExportsOnlyNonzeroInternalErrorCounts) {
  ResetInternalErrorCounts();
  EXPECT_THAT(BuildMetricSeries(Metric::kInternalErrors, {}), testing::IsEmpty());
  CatchExceptions(Component::kTorch, [] { throw std::bad_alloc(); });
  EXPECT_THAT(
      BuildMetricSeries(Metric::kInternalErrors, {}),
      testing::ElementsAre(MakeSeries(Metric::kInternalErrors, {{"component", "torch"}}, 1)));
}

TEST(SnapshotBuilder, OmitsStepCountWhenStepsAreUnavailable) {
  ProcessStatus status;
  status.loop.step_count = 5;
  EXPECT_THAT(BuildMetricSeries(Metric::kSteps, status),
              testing::ElementsAre(MakeSeries(Metric::kSteps, {}, 5)));
  status.states[ToIndex(CollectorId::kSteps)] =
      CollectorState::Unavailable(StateReason::kCapturedStep);
  EXPECT_THAT(BuildMetricSeries(Metric::kSteps, status), testing::IsEmpty());
}

TEST(SnapshotBuilder, ReportsEveryCollectorAsOffWhenCollectionIsOff) {
  const std::vector<Series> states =
      BuildMetricSeries(Metric::kCollectorState, {.config = {.collection = Collection::kOff}});
  EXPECT_EQ(states.size(), kCollectorLabels.size());
  for (const Series& series : states) EXPECT_EQ(GetLabel(series, "state"), "off");
}

}  // namespace
}  // namespace stepscope::runtime
