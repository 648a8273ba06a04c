// busy_calls SECONDS THREADS MODE: makes CUDA calls continuously, so that tracing windows open and
// close during a call. MODE is `eager` (kernels and copies) or `graphs` (also short-lived graphs).
// Prints the number of kernels that ran.
#include <atomic>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "graphs.h"

namespace {

using Clock = std::chrono::steady_clock;
constexpr int kKernelsInGraph = 30;
constexpr int kReplayCount = 40;

__global__ void Add(int* count) { ++*count; }

void LaunchKernelAndCopy(cudaStream_t stream, int* count) {
  Add<<<1, 1, 0, stream>>>(count);
  CheckCuda(cudaMemcpyAsync(count + 1, count, sizeof *count, cudaMemcpyDeviceToDevice, stream));
}

cudaGraphExec_t BuildGraph(cudaStream_t stream, int* count) {
  return InstantiateAndDestroyGraph(CaptureGraph(stream, cudaStreamCaptureModeThreadLocal, [&] {
    CheckCuda(cudaMemsetAsync(count + 1, 0, sizeof *count, stream));
    for (int i = 1; i < kKernelsInGraph; ++i) Add<<<1, 1, 0, stream>>>(count);
    LaunchKernelAndCopy(stream, count);
  }));
}

int RunWorkload(Clock::time_point deadline, bool with_graphs) {
  cudaStream_t stream = nullptr;
  int* count = nullptr;
  CheckCuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CheckCuda(cudaMalloc(&count, 2 * sizeof *count));
  CheckCuda(cudaMemsetAsync(count, 0, sizeof *count, stream));
  while (Clock::now() < deadline) {
    const cudaGraphExec_t executable = with_graphs ? BuildGraph(stream, count) : nullptr;
    for (int replay = 0; replay < kReplayCount; ++replay) {
      if (with_graphs) CheckCuda(cudaGraphLaunch(executable, stream));
      LaunchKernelAndCopy(stream, count);
    }
    if (!with_graphs) continue;
    CheckCuda(cudaStreamSynchronize(stream));
    CheckCuda(cudaGraphExecDestroy(executable));
  }
  int kernel_count = 0;
  CheckCuda(
      cudaMemcpyAsync(&kernel_count, count, sizeof kernel_count, cudaMemcpyDeviceToHost, stream));
  CheckCuda(cudaStreamSynchronize(stream));
  return kernel_count;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  CheckCuda(cudaFree(nullptr));
  const auto deadline = Clock::now() + std::chrono::seconds(std::stoi(argv[1]));
  std::atomic<long> kernel_count = 0;
  std::vector<std::thread> threads(std::stoi(argv[2]));
  for (std::thread& thread : threads) {
    thread = std::thread(
        [&] { kernel_count += RunWorkload(deadline, std::string(argv[3]) == "graphs"); });
  }
  for (std::thread& thread : threads) thread.join();
  std::printf("%ld\n", kernel_count.load());
}
