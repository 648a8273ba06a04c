// Graph capture and instantiation for the CUDA test programs.
#pragma once

#include "spin.h"

// Returns a graph of the work that `launch` enqueues on `stream`.
template <typename Launch>
cudaGraph_t CaptureGraph(cudaStream_t stream, cudaStreamCaptureMode mode, Launch launch) {
  cudaGraph_t graph = nullptr;
  CheckCuda(cudaStreamBeginCapture(stream, mode));
  launch();
  CheckCuda(cudaStreamEndCapture(stream, &graph));
  return graph;
}

inline cudaGraphExec_t InstantiateAndDestroyGraph(cudaGraph_t graph) {
  cudaGraphExec_t executable = nullptr;
  CheckCuda(cudaGraphInstantiate(&executable, graph));
  CheckCuda(cudaGraphDestroy(graph));
  return executable;
}
