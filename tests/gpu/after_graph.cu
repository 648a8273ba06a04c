// Two threads each instantiate a graph, and then launch kernels and copies between its replays.
// This is repeated, and the heap size in bytes is printed after each repetition.
#include <malloc.h>

#include <chrono>
#include <thread>

#include "graphs.h"

namespace {

constexpr int kSampleCount = 8;
constexpr int kIterationCount = 1000;
constexpr int kLaunchesPerIteration = 50;

__global__ void Count(int* count) { ++*count; }

void RunWorkload() {
  cudaStream_t stream = nullptr;
  int* counts = nullptr;
  CheckCuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CheckCuda(cudaMalloc(&counts, 2 * sizeof *counts));
  CheckCuda(cudaMemsetAsync(counts, 0, sizeof *counts, stream));
  const auto count = [&] { Count<<<1, 1, 0, stream>>>(counts); };
  const cudaGraphExec_t graph =
      InstantiateAndDestroyGraph(CaptureGraph(stream, cudaStreamCaptureModeRelaxed, count));
  for (int iteration = 0; iteration < kIterationCount; ++iteration) {
    CheckCuda(cudaGraphLaunch(graph, stream));
    for (int launch = 0; launch < kLaunchesPerIteration; ++launch) {
      count();
      CheckCuda(cudaMemcpyAsync(counts + 1, counts, sizeof *counts, cudaMemcpyDefault, stream));
    }
  }
  int total = 0;
  CheckCuda(cudaMemcpyAsync(&total, counts + 1, sizeof total, cudaMemcpyDefault, stream));
  CheckCuda(cudaStreamSynchronize(stream));
  if (total != kIterationCount * (kLaunchesPerIteration + 1)) std::abort();
  CheckCuda(cudaGraphExecDestroy(graph));
  CheckCuda(cudaFree(counts));
  CheckCuda(cudaStreamDestroy(stream));
}

}  // namespace

int main() {
  for (int sample = 0; sample < kSampleCount; ++sample) {
    std::thread second_thread(RunWorkload);
    RunWorkload();
    second_thread.join();
    std::this_thread::sleep_for(std::chrono::milliseconds(500));  // drains pending records
    const struct mallinfo2 heap = mallinfo2();
    std::printf("%zu\n", heap.uordblks + heap.hblkhd);
  }
}
