#include "common/ipc/snapshot_codec.h"

#include <gtest/gtest.h>

#include <cmath>

#include "common/model/histogram_buckets.h"

namespace stepscope::ipc {
namespace {

bool CanDecode(const Series& series) {
  return DecodeSnapshot(EncodeSnapshot({.series = {series}})).has_value();
}

TEST(SnapshotCodec, RoundTrips) {
  const Snapshot snapshot{"job",
                          "11",
                          3,
                          1000,
                          2000,
                          {{Metric::kSteps, {}, 7},
                           {Metric::kPhaseDuration, {"\xff\"\n"}, 1.5, 2, {{-3, 1}, {40, 5}}}}};
  EXPECT_EQ(DecodeSnapshot(EncodeSnapshot(snapshot)), snapshot);
}

TEST(SnapshotCodec, TruncatesLongLabels) {
  const Snapshot written{.series = {{Metric::kPhaseActive, {std::string(1000, 'x')}}}};
  EXPECT_EQ(DecodeSnapshot(EncodeSnapshot(written)).value().series[0].labels[0],
            std::string(kMaxLabelBytes, 'x'));
}

TEST(SnapshotCodec, RejectsInvalidSeries) {
  EXPECT_TRUE(CanDecode({Metric::kSteps, {}, 1}));
  EXPECT_FALSE(CanDecode({Metric::kSteps, {}, -1}));
  EXPECT_FALSE(CanDecode({Metric::kSteps, {}, NAN}));
  EXPECT_FALSE(CanDecode({Metric::kSteps, {"one label too many"}, 1}));
  EXPECT_FALSE(CanDecode({Metric::kProcessUp, {}, 1}));
  EXPECT_FALSE(CanDecode({Metric::kStepDuration, {}, 1, 0, {{2, 1}, {1, 1}}}));
  EXPECT_FALSE(CanDecode({Metric::kStepDuration, {}, 1, 0, {{kMaxBucket + 1, 1}}}));
  EXPECT_FALSE(CanDecode({Metric::kStepDuration, {}, 1, 0, {{0, UINT64_MAX}}}));
}

TEST(SnapshotCodec, RejectsTooManySeries) {
  Snapshot snapshot{.series = std::vector<Series>(kMaxSeriesPerSnapshot, {Metric::kSteps})};
  EXPECT_TRUE(DecodeSnapshot(EncodeSnapshot(snapshot)));
  snapshot.series.push_back({Metric::kSteps});
  EXPECT_FALSE(DecodeSnapshot(EncodeSnapshot(snapshot)));
}

TEST(SnapshotCodec, SkipsUnknownMetrics) {
  const Series known{Metric::kTracedSeconds, {}, 2};
  std::string bytes = EncodeSnapshot({.series = {{Metric::kSteps, {}, 1}, known}});
  bytes.replace(bytes.find("steps_total"), 5, "leaps");
  EXPECT_EQ(DecodeSnapshot(bytes).value().series, std::vector{known});
}

}  // namespace
}  // namespace stepscope::ipc
