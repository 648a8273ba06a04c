// Launches and copies of known counts and sizes, which tests/workloads/known_work.py lists. With an
// argument, it also replays a graph and runs two kernels concurrently.
#include <nvtx3/nvToolsExt.h>

#include <vector>

#include "graphs.h"

namespace {

template <typename Number>
__global__ void Fill(Number* values) {
  values[threadIdx.x] = 1;
}

void RepeatCopy(int copy_count, void* destination, const void* source, size_t bytes,
                cudaMemcpyKind kind) {
  for (int i = 0; i < copy_count; ++i) CheckCuda(cudaMemcpy(destination, source, bytes, kind));
}

cudaArray_t MakeArray() {
  cudaArray_t array = nullptr;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<unsigned char>();
  CheckCuda(cudaMallocArray(&array, &format, 1024, 64));
  return array;
}

void RunGraph(cudaStream_t stream, float* values) {
  const cudaGraphExec_t executable =
      InstantiateAndDestroyGraph(CaptureGraph(stream, cudaStreamCaptureModeGlobal, [&] {
        for (int i = 0; i < 3; ++i) Fill<<<1, 32, 0, stream>>>(values);
      }));
  for (int i = 0; i < 10; ++i) CheckCuda(cudaGraphLaunch(executable, stream));
}

}  // namespace

int main(int argc, char**) {
  constexpr size_t kBytes = 4 << 20;
  std::vector<char> pageable(kBytes);
  void* pinned = nullptr;
  float* device_buffer = nullptr;
  float* second_device_buffer = nullptr;
  CheckCuda(cudaMallocHost(&pinned, kBytes));
  CheckCuda(cudaMalloc(&device_buffer, kBytes));
  CheckCuda(cudaMalloc(&second_device_buffer, kBytes));
  const cudaArray_t array = MakeArray();
  const cudaArray_t second_array = MakeArray();

  nvtxRangePushA("capture");
  for (int i = 0; i < 100; ++i) Fill<<<1, 32>>>(device_buffer);
  nvtxRangePushA("wait 1234");
  for (int i = 0; i < 5; ++i) Spin<<<1, 1>>>(2'000'000);
  nvtxRangePop();
  RepeatCopy(3, device_buffer, pageable.data(), 1 << 20, cudaMemcpyHostToDevice);
  RepeatCopy(4, device_buffer, pinned, 2 << 20, cudaMemcpyHostToDevice);
  RepeatCopy(5, pageable.data(), device_buffer, 300'000, cudaMemcpyDeviceToHost);
  RepeatCopy(6, pinned, device_buffer, 4096, cudaMemcpyDeviceToHost);
  RepeatCopy(7, second_device_buffer, device_buffer, kBytes, cudaMemcpyDeviceToDevice);
  CheckCuda(
      cudaMemcpy2DToArray(array, 0, 0, pageable.data(), 1024, 1024, 64, cudaMemcpyHostToDevice));
  CheckCuda(cudaMemcpy2DFromArray(pinned, 1024, array, 0, 0, 1024, 32, cudaMemcpyDeviceToHost));
  CheckCuda(
      cudaMemcpy2DToArray(array, 0, 0, device_buffer, 1024, 1024, 16, cudaMemcpyDeviceToDevice));
  CheckCuda(
      cudaMemcpy2DFromArray(device_buffer, 1024, array, 0, 0, 1024, 8, cudaMemcpyDeviceToDevice));
  CheckCuda(cudaMemcpy2DArrayToArray(second_array, 0, 0, array, 0, 0, 1024, 4));
  for (int i = 0; i < 8; ++i) CheckCuda(cudaMemset(device_buffer, 0, 1000));
  CheckCuda(cudaDeviceSynchronize());
  nvtxRangePop();

  if (argc == 1) return 0;
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) CheckCuda(cudaStreamCreate(&stream));
  RunGraph(streams[0], device_buffer);
  CheckCuda(cudaDeviceSynchronize());
  for (cudaStream_t stream : streams) Spin<<<1, 1, 0, stream>>>(200'000'000);
  CheckCuda(cudaDeviceSynchronize());
}
