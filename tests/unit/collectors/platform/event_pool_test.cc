#include "collectors/platform/event_pool.h"

#include <cuda.h>
#include <gtest/gtest.h>

#include "tests/fakes/device.h"

namespace stepscope::platform {
namespace {

class EventPoolTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
    gpu_runtime_.Load();
    stream_ = gpu_runtime_.QueryStream(nullptr);
  }

  GpuRuntime gpu_runtime_;
  EventPool pool_{gpu_runtime_, nullptr};
  Stream stream_;
};

TEST_F(EventPoolTest, MeasuresWorkBetweenTwoEvents) {
  const Event start = pool_.Record(stream_);
  fake_enqueue(Duration(2ms).count());
  const Event stop = pool_.Record(stream_);
  ASSERT_EQ(WaitForCompletion(stop), EventStatus::kDone);
  EXPECT_GE(stop.GetElapsedSince(start), 2ms);
}

TEST_F(EventPoolTest, ReusesHandleOfDestroyedEvent) {
  const int initial_count = fake_events_created();
  for (int i = 0; i < 10; ++i) EXPECT_TRUE(pool_.Record(stream_));
  EXPECT_EQ(fake_events_created() - initial_count, 1);
}

TEST_F(EventPoolTest, RecordsNoEventOnUnknownOrCapturingStream) {
  const int initial_count = fake_events_recorded();
  stream_.capturing = true;
  EXPECT_EQ(pool_.Record(stream_).Poll(), EventStatus::kFailed);
  EXPECT_EQ(pool_.Record({}).Poll(), EventStatus::kFailed);
  EXPECT_EQ(fake_events_recorded(), initial_count);
}

}  // namespace
}  // namespace stepscope::platform
