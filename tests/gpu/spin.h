// Error checking and a fixed-duration kernel for the CUDA test programs.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

// Exits with status 1 if `error` is not cudaSuccess.
inline void CheckCuda(cudaError_t error, const char* file = __builtin_FILE(),
                      int line = __builtin_LINE()) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s:%d: CUDA call failed with error %d: %s\n", file, line,
               static_cast<int>(error), cudaGetErrorString(error));
  std::exit(1);
}

__device__ inline unsigned long long ReadGlobalTimer() {
  unsigned long long time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

static __global__ void Spin(unsigned long long nanoseconds) {
  for (const auto start = ReadGlobalTimer(); ReadGlobalTimer() - start < nanoseconds;) {
  }
}
