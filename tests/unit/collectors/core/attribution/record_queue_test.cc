#include "collectors/core/attribution/record_queue.h"

#include <gtest/gtest.h>
#include <sys/mman.h>

namespace stepscope::attribution {
namespace {

TEST(RecordQueue, RejectsInvalidTimestampsAndInfersLaunchTimes) {
  RecordQueue queue;
  EXPECT_EQ(
      queue.Add({{.launch_time = TimePoint(5ns), .start = TimePoint(0ns), .end = TimePoint(9ns)},
                 {.launch_time = TimePoint(5ns), .start = TimePoint(9ns), .end = TimePoint(8ns)},
                 {.launch_time = TimePoint(5ns), .start = TimePoint(9ns), .end = TimePoint(9s)},
                 {.launch_time = TimePoint(20ns),
                  .start = TimePoint(60ns),
                  .end = TimePoint(70ns),
                  .launch_id = 2},
                 {.start = TimePoint(50ns),
                  .end = TimePoint(60ns),
                  .launch_id = 1,
                  .type = GpuRecord::Type::kCopy},
                 {.launch_time = TimePoint(30ns),
                  .start = TimePoint(70ns),
                  .end = TimePoint(80ns),
                  .launch_id = 2}},
                TimePoint(100ns)),
      3);
  EXPECT_EQ(queue.TakeBefore(TimePoint(25ns)).size(), 2);
  EXPECT_EQ(queue.size(), 1);
}

TEST(RecordQueue, UnmapsABurstWhileARecordIsPending) {
  constexpr int64_t kRecordCount = 20'000;
  GpuRecords burst;
  for (int64_t i = 1; i <= kRecordCount; ++i) {
    const TimePoint time = FromNanoseconds(i);
    burst.push_back({.launch_time = time, .start = time, .end = time, .launch_id = i});
  }
  RecordQueue queue;
  queue.Add(burst, FromNanoseconds(kRecordCount));
  const std::span<const GpuRecord> pages = queue.GetPendingRecords();
  const auto is_mapped = [&] {
    return msync(const_cast<GpuRecord*>(pages.data()), pages.size_bytes(), MS_ASYNC) == 0;
  };
  ASSERT_TRUE(is_mapped());

  const GpuRecords taken = queue.TakeBefore(FromNanoseconds(kRecordCount));
  EXPECT_FALSE(is_mapped());
  EXPECT_EQ(taken.size(), kRecordCount - 1);
  ASSERT_EQ(queue.size(), 1);
  EXPECT_EQ(queue.GetPendingRecords().front().launch_id, kRecordCount);
}

}  // namespace
}  // namespace stepscope::attribution
