// Trains a small two-layer network to imitate a random one, for the given number of steps or
// until it is terminated. It uses no framework, so it marks its steps and ranges with the C API.
#include <cuda_runtime.h>
#include <stepscope/stepscope.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

namespace {

constexpr int kBatchSize = 2048;
constexpr int kWidth = 512;
constexpr int kThreadsPerBlock = 256;
constexpr float kLearningRate = 0.05F / kBatchSize;

void CheckCuda(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "demo: CUDA call failed with error %d: %s\n", static_cast<int>(error),
               cudaGetErrorString(error));
  std::exit(1);
}

struct Matrix {
  float* values;
  int rows;
  int columns;
  int row_stride;
  int column_stride;

  __host__ __device__ int size() const { return rows * columns; }
  __device__ float At(int row, int column) const {
    return values[row * row_stride + column * column_stride];
  }
  Matrix Transposed() const { return {values, columns, rows, column_stride, row_stride}; }
};

Matrix MakeRandomMatrix(int rows, int columns, float deviation) {
  static std::mt19937 generator(1);
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> values(rows * columns);
  for (float& value : values) value = normal(generator);
  Matrix matrix{nullptr, rows, columns, columns, 1};
  CheckCuda(cudaMalloc(&matrix.values, values.size() * sizeof(float)));
  CheckCuda(
      cudaMemcpy(matrix.values, values.data(), values.size() * sizeof(float), cudaMemcpyDefault));
  return matrix;
}

__device__ int GetElementIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void matmul(Matrix out, Matrix left, Matrix right) {
  float sum = 0;
  for (int k = 0; k < left.columns; ++k) {
    sum +=
        left.At(GetElementIndex() / out.columns, k) * right.At(k, GetElementIndex() % out.columns);
  }
  out.values[GetElementIndex()] = sum;
}

__global__ void elementwise_mask(Matrix out, Matrix gate) {
  if (gate.values[GetElementIndex()] <= 0) out.values[GetElementIndex()] = 0;
}

__global__ void elementwise_subtract(Matrix out, Matrix other) {
  out.values[GetElementIndex()] -= other.values[GetElementIndex()];
}

__global__ void sgd_update(Matrix weights, Matrix gradient) {
  weights.values[GetElementIndex()] -= kLearningRate * gradient.values[GetElementIndex()];
}

template <typename... Inputs>
void LaunchOp(const char* op, void (*kernel)(Matrix, Inputs...), Matrix out, Inputs... inputs) {
  stepscope_range_push(op);
  kernel<<<out.size() / kThreadsPerBlock, kThreadsPerBlock>>>(out, inputs...);
  stepscope_range_pop();
}

}  // namespace

int main(int argc, char** argv) {
  const float scale = 1 / std::sqrt(float{kWidth});
  const auto make_weights = [&] { return MakeRandomMatrix(kWidth, kWidth, scale); };
  const auto make_activations = [] { return MakeRandomMatrix(kBatchSize, kWidth, 1); };
  const Matrix teacher = make_weights(), first = make_weights(), second = make_weights();
  const Matrix first_gradient = make_weights(), second_gradient = make_weights();
  const Matrix input = make_activations(), target = make_activations(), hidden = make_activations();
  const Matrix error = make_activations(), hidden_error = make_activations();
  const size_t batch_bytes = input.size() * sizeof(float);
  std::vector<float> batch(input.size());
  CheckCuda(cudaMemcpy(batch.data(), input.values, batch_bytes, cudaMemcpyDefault));

  const long step_count = argc > 1 ? std::atol(argv[1]) : 0;
  for (long step = 0; step_count == 0 || step < step_count; ++step) {
    CheckCuda(cudaMemcpy(input.values, batch.data(), batch_bytes, cudaMemcpyDefault));
    LaunchOp("teacher", matmul, target, input, teacher);
    LaunchOp("linear", matmul, hidden, input, first);
    LaunchOp("relu", elementwise_mask, hidden, hidden);
    LaunchOp("linear", matmul, error, hidden, second);
    LaunchOp("loss", elementwise_subtract, error, target);
    LaunchOp("linear_backward", matmul, second_gradient, hidden.Transposed(), error);
    LaunchOp("linear_backward", matmul, hidden_error, error, second.Transposed());
    LaunchOp("relu_backward", elementwise_mask, hidden_error, hidden);
    LaunchOp("linear_backward", matmul, first_gradient, input.Transposed(), hidden_error);
    LaunchOp("sgd", sgd_update, first, first_gradient);
    LaunchOp("sgd", sgd_update, second, second_gradient);
    stepscope_step_on_stream(nullptr);
  }
  CheckCuda(cudaDeviceSynchronize());
}
