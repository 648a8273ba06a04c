#include "collectors/sources/cupti/activity_buffer_pool.h"

#include <gmock/gmock.h>

#include <thread>

namespace stepscope::cupti {
namespace {

TEST(ActivityBufferPool, OutstandingBufferLimitsCompleteUntil) {
  CuptiApi api;
  api.get_next_record.pointer = [](uint8_t*, size_t, CUpti_Activity**) {
    return CUPTI_ERROR_MAX_LIMIT_REACHED;
  };
  NameTable names;
  const LaunchTable launches;
  ActivityBufferPool pool(api, names, launches);
  uint8_t* buffer = nullptr;
  size_t size = 0;
  pool.AllocateBuffer(&buffer, &size);
  const TimePoint after_allocation = Now();
  std::this_thread::sleep_for(5ms);

  uint8_t foreign_buffer = 0;
  pool.CompleteBuffer(&foreign_buffer, 1);
  EXPECT_TRUE(pool.HasOutstandingBuffers());
  EXPECT_LT(pool.TakeRecords(0).complete_until, after_allocation);

  pool.CompleteBuffer(buffer, 0);
  EXPECT_FALSE(pool.HasOutstandingBuffers());
  EXPECT_GT(pool.TakeRecords(0).complete_until, after_allocation);
}

}  // namespace
}  // namespace stepscope::cupti
