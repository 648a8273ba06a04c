#include "collectors/core/attribution/graph_repair.h"

#include <gtest/gtest.h>

namespace stepscope::attribution {
namespace {

// Returns a record of graph 7. The times are in nanoseconds.
GpuRecord MakeNode(int64_t launch_time, int64_t start, int64_t end, int64_t launch_id,
                   uint64_t node) {
  return {FromNanoseconds(launch_time),
          FromNanoseconds(start),
          FromNanoseconds(end),
          launch_id,
          node,
          7};
}

// Returns two nodes, of 10 and 20 ns, whose end times are too late by `end_error`.
GpuRecords MakeGraphLaunch(int64_t launch_id, int64_t start, int64_t end_error = 0) {
  return {MakeNode(start, start, start + 10 + end_error, launch_id, 1),
          MakeNode(start, start + 10, start + 30 + end_error, launch_id, 2)};
}

GraphRepair::Window MakeWindow(int64_t begin, int64_t end) {
  return {FromNanoseconds(begin), FromNanoseconds(end)};
}

GpuRecords ConcatenateRecords(GpuRecords first, const GpuRecords& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

TEST(GraphRepair, RestoresOverwrittenDurationsFromThePreviousLaunch) {
  GpuRecords records = ConcatenateRecords(MakeGraphLaunch(1, 100), MakeGraphLaunch(2, 200, 5000));
  EXPECT_EQ(GraphRepair().Repair(records, {}, MakeWindow(0, 300)), 0);
  EXPECT_EQ(ToNanoseconds(records[2].end), 210);
  EXPECT_EQ(ToNanoseconds(records[3].end), 230);
}

TEST(GraphRepair, RepairsALaunchReplayedDuringAPauseInsideTheWindow) {
  GpuRecords overwritten = MakeGraphLaunch(2, 200, 500);
  for (GpuRecord& node : overwritten) node.replayed_while_paused = true;
  GpuRecords records = ConcatenateRecords(ConcatenateRecords(MakeGraphLaunch(1, 100), overwritten),
                                          MakeGraphLaunch(8, 800));
  EXPECT_EQ(GraphRepair().Repair(records, {}, MakeWindow(0, 900)), 0);
  EXPECT_EQ(ToNanoseconds(records[2].end), 210);
  EXPECT_EQ(ToNanoseconds(records[3].end), 230);
}

TEST(GraphRepair, KeepsASingleValidLaunchAndDropsAnUnrepairableOne) {
  GpuRecords single_launch = MakeGraphLaunch(1, 400);
  EXPECT_EQ(GraphRepair().Repair(single_launch, {}, MakeWindow(0, 300)), 0);
  GpuRecords overwritten = MakeGraphLaunch(1, 200, 5000);
  EXPECT_EQ(GraphRepair().Repair(overwritten, {}, MakeWindow(0, 300)), 2);
}

TEST(GraphRepair, UpdatesASingleKernelsDurationWhileTheHostRunsAhead) {
  GraphRepair repair;
  GpuRecords before{MakeNode(10, 10, 20, 1, 1)};
  repair.Repair(before, {}, MakeWindow(0, 50));
  GpuRecords first_step{MakeNode(110, 300, 400, 8, 1)};
  GpuRecords guard_step{MakeNode(120, 400, 9000, 9, 1)};
  repair.Repair(first_step, guard_step, MakeWindow(100, 130));
  repair.Repair(guard_step, {}, MakeWindow(100, 130));
  EXPECT_EQ(ToNanoseconds(first_step[0].end), 400);
  EXPECT_EQ(ToNanoseconds(guard_step[0].end), 500);
}

}  // namespace
}  // namespace stepscope::attribution
