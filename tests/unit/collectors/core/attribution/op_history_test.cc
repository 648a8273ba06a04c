#include "collectors/core/attribution/op_history.h"

#include <gmock/gmock.h>

namespace stepscope::attribution {
namespace {

TEST(OpHistory, FindsInnermostOpAndExcludesChildrenFromSelfTime) {
  using enum HostEvent::Type;
  OpHistory history;
  const SeriesMap ranges = history.ReplayEvents(
      std::vector<HostEvent>{{TimePoint(10ns), 1, 101, 0, kBegin, ScopeKind::kRange},
                             {TimePoint(20ns), 2, 102, 0, kBegin, ScopeKind::kOp},
                             {TimePoint(30ns), 3, 103, 0, kBegin, ScopeKind::kOp},
                             {TimePoint(40ns), 3, 103, 0, kEnd},
                             {TimePoint(60ns), 2, 102, 0, kEnd},
                             {TimePoint(90ns), 1, kNoName, 1, kEnd}});
  std::vector<NameId> ops;
  for (const int64_t time : {5, 35, 45, 70})
    ops.push_back(history.FindOp({.launch_time = FromNanoseconds(time)}));
  EXPECT_THAT(ops, testing::ElementsAre(kNoName, 103, 102, 101));
  EXPECT_EQ(history.TakeOpsBefore(TimePoint(100ns)).at(1).self_time, 30ns);
  EXPECT_DOUBLE_EQ(ranges.begin()->second.sum(), ToSeconds(80ns));
}

TEST(OpHistory, FallsBackToAnotherThreadsRange) {
  using enum HostEvent::Type;
  OpHistory history;
  history.ReplayEvents(
      std::vector<HostEvent>{{TimePoint(10ns), 1, 101, 0, kBegin, ScopeKind::kRange},
                             {TimePoint(20ns), 2, 102, 0, kBegin, ScopeKind::kOp},
                             {TimePoint(30ns), 3, 103, 1, kBegin, ScopeKind::kOp},
                             {TimePoint(40ns), 3, 103, 0, kEnd}});
  const auto find_op = [&](int64_t time, uint16_t thread) {
    return history.FindOp({.launch_time = FromNanoseconds(time), .thread = thread});
  };
  EXPECT_EQ(find_op(35, 0), 102);
  EXPECT_EQ(find_op(35, 1), 103);
  EXPECT_EQ(find_op(35, kNoThread), 101);
  EXPECT_EQ(find_op(45, 1), 101);  // another thread has ended its op
}

TEST(OpHistory, CountsEveryDiscardedRange) {
  using enum HostEvent::Type;
  std::vector<HostEvent> events;
  events.reserve(OpHistory::kMaxOpenScopesPerThread + 3);
  for (uint64_t token = 0; token < OpHistory::kMaxOpenScopesPerThread + 3; ++token) {
    events.push_back({TimePoint(1ns), token, 101, 0, kBegin, ScopeKind::kRange});
  }
  const SeriesKey dropped{.metric = Metric::kDroppedRecords,
                          .kind = ToIndex(DropReason::kUnclosedRange)};
  OpHistory history;
  EXPECT_EQ(history.ReplayEvents(events).at(dropped).sum(), 3);
  events = {{TimePoint(2ns), 0, kNoName, 0, kResetThread}};
  EXPECT_EQ(history.ReplayEvents(events).at(dropped).sum(), OpHistory::kMaxOpenScopesPerThread);
}

}  // namespace
}  // namespace stepscope::attribution
