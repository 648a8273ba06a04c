// Measures the cost of a range's push and pop to the calling thread. The column `ns` is thread CPU
// time per pair, so that it remains valid with more threads than cores.
#include <benchmark/benchmark.h>
#include <dlfcn.h>
#include <stepscope/stepscope.h>

#include <cstdlib>
#include <mutex>
#include <system_error>

#include "common/base/clock.h"
#include "common/ipc/control_file.h"
#include "common/ipc/directory.h"
#include "tests/support/temporary_directory.h"

namespace {

thread_local int64_t t_allocation_count = 0;
thread_local int64_t t_lock_count = 0;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void* __libc_malloc(size_t size);

void* malloc(size_t size) noexcept {
  ++t_allocation_count;
  return __libc_malloc(size);
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  static auto* const original =
      reinterpret_cast<decltype(&pthread_mutex_lock)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
  ++t_lock_count;
  return original(mutex);
}

}  // extern "C"
#pragma GCC visibility pop

namespace stepscope {
namespace {

// A batch fits in a thread's event buffer, which is drained before the next batch. A range that is
// dropped because the buffer is full would understate the cost.
constexpr int kBatchSize = 15'000;

void PushAndPop(int pair_count) {
  for (int i = 0; i < pair_count; ++i) {
    stepscope_range_push("attention");
    stepscope_range_pop();
  }
}

void BenchmarkRanges(benchmark::State& state) {
  PushAndPop(kBatchSize);  // allocates the thread's event buffer and faults in its pages
  Duration cpu_time{};
  int64_t allocation_count = 0;
  int64_t lock_count = 0;
  while (state.KeepRunningBatch(kBatchSize)) {
    stepscope_flush();
    t_allocation_count = t_lock_count = 0;
    const Duration start = ReadClock(CLOCK_THREAD_CPUTIME_ID);
    PushAndPop(kBatchSize);
    const Duration elapsed = ReadClock(CLOCK_THREAD_CPUTIME_ID) - start;
    allocation_count += t_allocation_count;
    lock_count += t_lock_count;
    cpu_time += elapsed;
    state.SetIterationTime(ToSeconds(elapsed));
  }
  state.counters["ns"] = {static_cast<double>(cpu_time.count()),
                          benchmark::Counter::kAvgIterations};
  state.counters["allocations"] = static_cast<double>(allocation_count);
  state.counters["locks"] = static_cast<double>(lock_count);
}

template <Collection kCollection>
void StartCollector(const benchmark::State&) {
  if (const std::error_code error =
          ipc::WriteControlFile(std::getenv(ipc::kDirectoryEnvVar), {.collection = kCollection})) {
    throw std::system_error(error, "cannot write the control file");
  }
  stepscope_start();
  stepscope_flush();  // also reloads the settings
}

template <Collection kCollection>
void RegisterRangeBenchmark(const char* name) {
  benchmark::RegisterBenchmark(name, BenchmarkRanges)
      ->Setup(StartCollector<kCollection>)
      ->ThreadRange(1, 16)
      ->Iterations(20 * kBatchSize)
      ->UseManualTime();
}

}  // namespace
}  // namespace stepscope

int main(int argc, char** argv) {
  static const stepscope::TemporaryDirectory directory;  // outlives the collector
  setenv(stepscope::ipc::kDirectoryEnvVar, directory.path().c_str(), 1);
  stepscope::RegisterRangeBenchmark<stepscope::Collection::kAll>("on");
  stepscope::RegisterRangeBenchmark<stepscope::Collection::kOff>("off");
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
