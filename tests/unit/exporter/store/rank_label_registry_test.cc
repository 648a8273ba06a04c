#include "exporter/store/rank_label_registry.h"

#include <gtest/gtest.h>

namespace stepscope::store {
namespace {

using std::chrono_literals::operator""h;
using std::chrono_literals::operator""min;
using std::chrono_literals::operator""s;

using Labels = std::map<std::string, std::string>;  // by file

Process MakeRunningProcess(const std::string& file, const std::string& rank, int64_t started) {
  return {file, true, {"job", rank, 0, started, started + 10}};
}

Process MakeExitedProcess(const std::string& file, const std::string& rank, int64_t started) {
  return {file, false, MakeRunningProcess(file, rank, started).snapshot};
}

class RankLabelRegistryTest : public testing::Test {
 protected:
  Labels UpdateLabelsAt(std::chrono::seconds time, std::vector<Process> processes) {
    rank_labels_.UpdateLabels(processes, {RankLabelRegistry::Clock::time_point(time)}, 15min);
    Labels labels;
    for (const Process& process : processes) labels[process.file] = process.rank;
    return labels;
  }

  RankLabelRegistry rank_labels_;
};

TEST_F(RankLabelRegistryTest, DuplicateRanksGetDistinctStableLabels) {
  EXPECT_EQ(UpdateLabelsAt(0s, {MakeRunningProcess("b", "3", 2), MakeRunningProcess("a", "3", 1)}),
            (Labels{{"a", "3"}, {"b", "3_2"}}));
  EXPECT_EQ(UpdateLabelsAt(1s, {MakeRunningProcess("b", "3", 2)}), (Labels{{"b", "3_2"}}));
}

TEST_F(RankLabelRegistryTest, RankZeroTakesPrecedenceOverAProcessWithNoRank) {
  EXPECT_EQ(UpdateLabelsAt(0s, {MakeRunningProcess("launcher", "", 1)}),
            (Labels{{"launcher", "0"}}));
  const Labels expected{{"launcher", "0_2"}, {"worker", "0"}};
  EXPECT_EQ(UpdateLabelsAt(
                1s, {MakeRunningProcess("launcher", "", 1), MakeRunningProcess("worker", "0", 2)}),
            expected);
  EXPECT_EQ(UpdateLabelsAt(
                2s, {MakeRunningProcess("launcher", "", 1), MakeExitedProcess("worker", "0", 2)}),
            expected);
}

TEST_F(RankLabelRegistryTest, RanksSetLateReplaceGeneratedLabels) {
  EXPECT_EQ(UpdateLabelsAt(0s, {MakeRunningProcess("a", "", 1), MakeRunningProcess("b", "", 2)}),
            (Labels{{"a", "0"}, {"b", "0_2"}}));
  EXPECT_EQ(UpdateLabelsAt(1s, {MakeRunningProcess("a", "1", 1), MakeRunningProcess("b", "0", 2)}),
            (Labels{{"a", "1"}, {"b", "0"}}));
}

TEST_F(RankLabelRegistryTest, RestartedProcessReusesTheLabel) {
  EXPECT_EQ(
      UpdateLabelsAt(0s, {MakeExitedProcess("old", "0", 1), MakeRunningProcess("new", "0", 50)}),
      (Labels{{"new", "0"}}));
  EXPECT_TRUE(rank_labels_.IsEvicted("old"));
}

TEST_F(RankLabelRegistryTest, ConcurrentProcessesAreBothRetainedAfterExit) {
  EXPECT_EQ(UpdateLabelsAt(0s, {MakeExitedProcess("a", "", 1), MakeExitedProcess("b", "", 2)}),
            (Labels{{"a", "0"}, {"b", "0_2"}}));
}

TEST_F(RankLabelRegistryTest, ExitedProcessIsRetainedForKeepEnded) {
  EXPECT_EQ(UpdateLabelsAt(0s, {MakeExitedProcess("a", "0", 1)}).size(), 1);
  EXPECT_EQ(UpdateLabelsAt(15min, {MakeExitedProcess("a", "0", 1)}).size(), 1);
  EXPECT_EQ(UpdateLabelsAt(16min, {MakeExitedProcess("a", "0", 1)}).size(), 0);
}

TEST_F(RankLabelRegistryTest, RetentionRestartsAfterATemporaryLockLoss) {
  UpdateLabelsAt(0s, {MakeExitedProcess("a", "0", 1)});
  UpdateLabelsAt(1s, {MakeRunningProcess("a", "0", 1)});
  EXPECT_EQ(UpdateLabelsAt(1h, {MakeExitedProcess("a", "0", 1)}).size(), 1);
}

TEST_F(RankLabelRegistryTest, ReplacedProcessIsEvictedEarly) {
  UpdateLabelsAt(0s, {MakeRunningProcess("old", "0", 1), MakeRunningProcess("new", "0", 2)});
  EXPECT_EQ(
      UpdateLabelsAt(1s, {MakeExitedProcess("old", "0", 1), MakeRunningProcess("new", "0", 2)})
          .size(),
      2);
  EXPECT_EQ(
      UpdateLabelsAt(2min, {MakeExitedProcess("old", "0", 1), MakeRunningProcess("new", "0", 2)}),
      (Labels{{"new", "0_2"}}));
}

TEST_F(RankLabelRegistryTest, RetainsOnlyTheNewestExitedProcesses) {
  std::vector<Process> processes;
  processes.reserve(1000);
  for (int i = 0; i < 1000; ++i) {
    processes.push_back(MakeExitedProcess(std::to_string(i), std::to_string(i), i));
  }
  const Labels labels = UpdateLabelsAt(0s, processes);
  EXPECT_EQ(labels.size(), kMaxExitedProcesses);
  EXPECT_TRUE(labels.contains("999"));
}

// A quadratic search would compare 200 million labels.
TEST_F(RankLabelRegistryTest, ManyProcessesOfOneRankGetDistinctLabels) {
  constexpr int kProcessCount = 20'000;
  std::vector<Process> processes;
  processes.reserve(kProcessCount);
  for (int i = 0; i < kProcessCount; ++i) {
    processes.push_back(MakeRunningProcess(std::to_string(i), "0", i));
  }
  EXPECT_EQ(UpdateLabelsAt(0s, processes).at("19999"), "0_20000");
}

}  // namespace
}  // namespace stepscope::store
