// A job on the fake GPU that is also a CUPTI client. It executes the commands on its stdin. After
// each, it prints the number of records and callbacks that its profiler has received, or after
// "heap" the number of heap bytes in use.
#include <cuda.h>
#include <cupti_driver_cbid.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stepscope/stepscope.h>

#include <atomic>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <map>
#include <semaphore>
#include <string>
#include <thread>
#include <utility>

#include "common/base/clock.h"
#include "tests/fakes/activity.h"
#include "tests/fakes/device.h"

namespace {

constexpr auto kKernelKind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
constexpr int kLaunchCount = 100'000;

bool g_use_dlsym = false;
std::atomic<size_t> g_record_count = 0;
size_t g_callback_count = 0;
CUpti_SubscriberHandle g_subscriber = nullptr;

// PyTorch is linked to CUPTI, and XLA resolves CUPTI's functions with dlsym().
template <typename Function>
Function* ResolveFunction(Function* linked, const char* name) {
  return g_use_dlsym ? reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name)) : linked;
}
#define CUPTI(function) ResolveFunction(function, #function)

void Subscribe() {
  const auto count_callback = [](void* counter, CUpti_CallbackDomain, CUpti_CallbackId,
                                 const void*) { ++*static_cast<size_t*>(counter); };
  if (CUPTI(cuptiSubscribe)(&g_subscriber, count_callback, &g_callback_count) != CUPTI_SUCCESS) {
    std::abort();
  }
}

void EnableLaunchCallback() {
  CUPTI(cuptiEnableCallback)
  (1, g_subscriber, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
}

void StartProfiler() {
  const auto doubled_clock = []() -> uint64_t {
    return 2 * stepscope::ReadClock(CLOCK_REALTIME).count();
  };
  const auto allocate_buffer = [](uint8_t** buffer, size_t* size, size_t*) {
    *buffer = new uint8_t[*size = 1 << 16];
  };
  const auto complete_buffer = [](CUcontext, uint32_t, uint8_t* buffer, size_t size,
                                  size_t valid_size) {
    if (size != 1 << 16) std::abort();  // the buffer belongs to another client
    g_record_count += valid_size / kActivityBytes;
    delete[] buffer;
  };
  CUPTI(cuptiActivityRegisterTimestampCallback)(doubled_clock);
  CUPTI(cuptiActivityRegisterCallbacks)(allocate_buffer, complete_buffer);
  cuptiActivityEnable(kKernelKind);
}

void StopProfiler() {
  CUPTI(cuptiActivityDisable)(kKernelKind);
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

// Launches 100 kernels of 10 us each.
void LaunchLayer(uint32_t graph, uint32_t device) {
  CUpti_ActivityKernel9 kernel{.kind = kKernelKind, .start = 0, .end = 10'000, .deviceId = device};
  kernel.graphId = graph;
  stepscope_range_push("layer");
  for (int i = 0; i < 100; ++i) fake_launch(&kernel, sizeof kernel, "work");
  stepscope_range_pop();
}

void RunTraining(uint32_t graph, uint32_t device) {
  for (int step = 0; step < 10; ++step) {
    LaunchLayer(graph, device);
    stepscope_step_on_stream(nullptr);
    fake_synchronize();
  }
}

// Launches the same work as RunTraining(), without marking steps.
void RunInference() {
  for (int batch = 0; batch < 10; ++batch) {
    LaunchLayer(0, 0);
    fake_synchronize();
  }
}

constexpr CUpti_ActivityKernel9 kGraphNode{.kind = kKernelKind, .end = 10'000, .graphId = 1};

std::binary_semaphore g_copy_started(0);
std::binary_semaphore g_copy_may_end(0);

std::thread BeginCopy() {
  std::thread copy_thread(fake_block_in_copy, [] {
    g_copy_started.release();
    g_copy_may_end.acquire();
  });
  g_copy_started.acquire();
  return copy_thread;
}

void EndCopy(std::thread copy_thread) {
  g_copy_may_end.release();
  copy_thread.join();
}

}  // namespace

int main() {
  std::thread copy_thread;
  const std::map<std::string, std::function<void()>> commands{
      {"look_up", [] { g_use_dlsym = true; }},
      {"start_cuda", [] { cuInit(0); }},
      {"train", [] { RunTraining(0, 0); }},
      {"train_graph", [] { RunTraining(1, 0); }},
      {"train_on_second_gpu", [] { RunTraining(0, 1); }},
      {"infer", RunInference},
      {"launch_new_graph", [] { fake_launch_new_graph(&kGraphNode, sizeof kGraphNode, 5); }},
      {"replay_during_first_launch",
       [] { fake_replay_during_first_launch(&kGraphNode, sizeof kGraphNode); }},
      {"leak_blocks", [] { fake_launch_with_blocks(kLaunchCount, -1); }},
      {"free_blocks_at_once", [] { fake_launch_with_blocks(kLaunchCount, 0); }},
      {"free_blocks_later", [] { fake_launch_with_blocks(kLaunchCount, 1000); }},
      {"begin_copy", [&] { copy_thread = BeginCopy(); }},
      {"end_copy", [&] { EndCopy(std::exchange(copy_thread, {})); }},
      {"subscribe", Subscribe},
      {"enable_launch_callback", EnableLaunchCallback},
      {"unsubscribe", [] { CUPTI(cuptiUnsubscribe)(g_subscriber); }},
      {"profile", StartProfiler},
      {"stop", StopProfiler},
      {"detach", [] { CUPTI(cuptiFinalize)(); }},
      {"heap", [] {}},
  };
  for (std::string name; std::cin >> name;) {
    const auto command = commands.find(name);
    if (command == commands.end()) {
      std::cerr << "profiled_job: unknown command '" << name << "'\n";
      return 2;
    }
    command->second();
    std::cout << (name == "heap" ? mallinfo2().uordblks : g_record_count + g_callback_count) << '\n'
              << std::flush;
  }
}
