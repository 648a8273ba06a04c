#include "collectors/sources/cupti/launch_table.h"

#include <gmock/gmock.h>

namespace stepscope::cupti {
namespace {

TEST(LaunchTable, FindsOnlyInsertedLaunches) {
  LaunchTable table;
  EXPECT_FALSE(table.Find(0));
  table.Insert(7, {TimePoint(1s), 3, 2});
  table.MarkReplayedWhilePaused(7);
  const LaunchTable::Launch launch = table.Find(7).value_or(LaunchTable::Launch{});
  EXPECT_EQ(launch.time, TimePoint(1s));
  EXPECT_EQ(launch.number, 3);
  EXPECT_EQ(launch.thread, 2);
  EXPECT_TRUE(launch.replayed_while_paused);
  EXPECT_FALSE(table.Find(8));
}

TEST(LaunchTable, DoesNotConfuseIdsThatShareSlot) {
  constexpr uint32_t kCollidingId = 7 + (1U << 31);
  LaunchTable table;
  table.Insert(7, {TimePoint(1s), 1, 0});
  table.Insert(kCollidingId, {TimePoint(2s), 2, 0});
  EXPECT_FALSE(table.Find(7));
  EXPECT_TRUE(table.Find(kCollidingId));
}

}  // namespace
}  // namespace stepscope::cupti
