#include "collectors/platform/gpu_runtime.h"

#include <cuda.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <future>
#include <latch>

#include "common/base/log.h"

namespace stepscope::platform {
namespace {

TEST(GpuRuntime, IsUsableByAllThreadsAfterConcurrentLoad) {
  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  for (int iteration = 0; iteration < 500; ++iteration) {
    GpuRuntime gpu_runtime;
    std::array<std::future<void*>, 4> contexts;
    std::latch start(contexts.size());
    for (std::future<void*>& context : contexts) {
      context = std::async(std::launch::async, [&] {
        start.arrive_and_wait();
        gpu_runtime.Load();
        return gpu_runtime.GetCurrentContext();
      });
    }
    for (std::future<void*>& context : contexts) ASSERT_NE(context.get(), nullptr);
  }
}

TEST(GpuRuntime, FormatsDeviceUuid) {
  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  GpuRuntime gpu_runtime;
  gpu_runtime.Load();
  EXPECT_EQ(gpu_runtime.GetDeviceInfo(8).uuid, "GPU-80818283-8485-8687-8889-8a8b8c8d8e8f");
}

TEST(GpuRuntime, LogsRepeatedFailureOnceWithFunctionAndCode) {
  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  GpuRuntime gpu_runtime;
  gpu_runtime.Load();
  char stream_storage = 0;
  auto* const stream = reinterpret_cast<CUstream>(&stream_storage);
  ASSERT_EQ(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL), CUDA_SUCCESS);

  testing::internal::CaptureStderr();
  SetDebugLogEnabled(true);
  // Querying the default stream fails during a capture.
  for (int i = 0; i < 3; ++i) EXPECT_EQ(gpu_runtime.QueryStream(nullptr), Stream{});
  EXPECT_EQ(gpu_runtime.ListActiveDevices(), std::vector<uint8_t>{0});
  SetDebugLogEnabled(false);
  const std::string log = testing::internal::GetCapturedStderr();

  EXPECT_EQ(cuStreamEndCapture(stream, nullptr), CUDA_SUCCESS);
  EXPECT_TRUE(log.contains("cuStreamIsCapturing failed with error 906")) << log;
  EXPECT_EQ(std::ranges::count(log, '\n'), 1) << log;
}

}  // namespace
}  // namespace stepscope::platform
