// first_launches SECONDS SEED: builds and replays a sequence of short-lived graphs. Before 10% of
// its CUDA calls, it makes toggling_tracer pause or resume CUPTI. Prints the number of graphs and
// the number of records.
#include <dlfcn.h>

#include <chrono>
#include <random>
#include <string>

#include "graphs.h"

namespace {

using Clock = std::chrono::steady_clock;
constexpr int kKernelsInGraph = 10;
constexpr int kMaxReplayCount = 6;

__global__ void Add(float* values) { values[threadIdx.x] += 1; }

template <typename Function>
Function* FindTracerFunction(const char* name) {
  void* const tracer = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(tracer, name));
}

class Job {
 public:
  explicit Job(unsigned seed) : rng_(seed) {
    CheckCuda(cudaMalloc(&values_, 1 << 20));
    CheckCuda(cudaStreamCreateWithFlags(&capture_stream_, cudaStreamNonBlocking));
  }

  void RunGraphLifecycle() {
    const cudaGraphExec_t executable = BuildGraph();
    for (int remaining_replays = 1 + rng_() % kMaxReplayCount; remaining_replays > 0;
         --remaining_replays) {
      LaunchKernel(nullptr);
      CheckAndMaybeToggle(cudaGraphLaunch(executable, nullptr));
      LaunchCopy(nullptr);
    }
    CheckAndMaybeToggle(cudaStreamSynchronize(nullptr));
    CheckAndMaybeToggle(cudaGraphExecDestroy(executable));
  }

 private:
  cudaGraphExec_t BuildGraph() {
    const cudaGraph_t graph = CaptureGraph(capture_stream_, cudaStreamCaptureModeGlobal, [&] {
      for (int i = 0; i < kKernelsInGraph; ++i) {
        LaunchKernel(capture_stream_);
        if (i == 3) CheckAndMaybeToggle(cudaMemsetAsync(values_, 0, 512, capture_stream_));
      }
      LaunchCopy(capture_stream_);
    });
    MaybeToggle();
    const cudaGraphExec_t executable = InstantiateAndDestroyGraph(graph);
    MaybeToggle();
    return executable;
  }

  void LaunchKernel(cudaStream_t stream) {
    Add<<<1, 32, 0, stream>>>(values_);
    CheckAndMaybeToggle(cudaGetLastError());
  }

  void LaunchCopy(cudaStream_t stream) {
    CheckAndMaybeToggle(
        cudaMemcpyAsync(values_ + 4096, values_, 4, cudaMemcpyDeviceToDevice, stream));
  }

  void CheckAndMaybeToggle(cudaError_t result, int line = __builtin_LINE()) {
    CheckCuda(result, __FILE__, line);
    MaybeToggle();
  }

  void MaybeToggle() {
    if (rng_() % 10 == 0) toggle_tracing_();
  }

  void (*const toggle_tracing_)() = FindTracerFunction<void()>("toggle_tracing");
  std::mt19937 rng_;
  float* values_ = nullptr;
  cudaStream_t capture_stream_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  Job job(std::stoi(argv[2]));
  int graph_count = 0;
  const auto deadline = Clock::now() + std::chrono::seconds(std::stoi(argv[1]));
  for (; Clock::now() < deadline; ++graph_count) job.RunGraphLifecycle();
  CheckCuda(cudaDeviceSynchronize());
  std::printf("%d %zu\n", graph_count, FindTracerFunction<size_t()>("get_record_count")());
  std::fflush(stdout);
  std::_Exit(0);  // the tracer's thread is still flushing
}
