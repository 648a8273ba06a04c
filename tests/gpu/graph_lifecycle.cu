// Captures, replays, updates and destroys graphs for several seconds, so that tracing windows open
// and close at every stage of a graph's lifecycle. Every second graph has a conditional node.
// Prints the number of Spin kernels launched.
#include "graphs.h"

namespace {

constexpr int kGraphCount = 24;
constexpr int kReplayCount = 100;
constexpr int kKernelsPerGraph = 100;
constexpr unsigned long long kSpinNanoseconds = 10'000;

__global__ void Count(int* count) { ++*count; }

cudaGraph_t CaptureSpins(cudaStream_t stream) {
  return CaptureGraph(stream, cudaStreamCaptureModeGlobal, [&] {
    for (int i = 0; i < kKernelsPerGraph; ++i) Spin<<<1, 1, 0, stream>>>(kSpinNanoseconds);
  });
}

void AddCountingBranch(cudaGraph_t graph, cudaStream_t stream, int* count) {
  cudaGraphNodeParams branch{cudaGraphNodeTypeConditional};
  CheckCuda(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph, 1,
                                             cudaGraphCondAssignDefault));
  branch.conditional.type = cudaGraphCondTypeIf;
  branch.conditional.size = 1;
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  CheckCuda(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &branch));
#else
  CheckCuda(cudaGraphAddNode(&node, graph, nullptr, 0, &branch));
#endif
  cudaGraph_t body = branch.conditional.phGraph_out[0];
  CheckCuda(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                          cudaStreamCaptureModeGlobal));
  Count<<<1, 1, 0, stream>>>(count);
  CheckCuda(cudaStreamEndCapture(stream, &body));
}

}  // namespace

int main() {
  cudaStream_t stream = nullptr;
  int* count = nullptr;
  CheckCuda(cudaStreamCreate(&stream));
  CheckCuda(cudaMallocHost(&count, sizeof *count));
  *count = 0;
  for (int graph_index = 0; graph_index < kGraphCount; ++graph_index) {
    const bool has_branch = graph_index % 2 == 1;
    const cudaGraph_t graph = CaptureSpins(stream);
    if (has_branch) AddCountingBranch(graph, stream, count);
    cudaGraphExec_t executable = nullptr;
    CheckCuda(cudaGraphInstantiate(&executable, graph));
    for (int replay = 0; replay < 2 * kReplayCount; ++replay) {
      CheckCuda(cudaGraphLaunch(executable, stream));
      if (replay % 4 == 0) CheckCuda(cudaStreamSynchronize(stream));
      if (replay != kReplayCount || has_branch) continue;
      const cudaGraph_t update = CaptureSpins(stream);
      cudaGraphExecUpdateResultInfo result{};
      CheckCuda(cudaGraphExecUpdate(executable, update, &result));
      CheckCuda(cudaGraphDestroy(update));
    }
    CheckCuda(cudaGraphExecDestroy(executable));
    CheckCuda(cudaGraphDestroy(graph));
  }
  CheckCuda(cudaDeviceSynchronize());
  std::printf("%d\n", kGraphCount * 2 * kReplayCount * kKernelsPerGraph);
  return *count == kGraphCount * kReplayCount ? 0 : 1;
}
