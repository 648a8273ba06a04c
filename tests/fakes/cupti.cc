// A fake CUPTI. It follows CUPTI's contracts for buffers, flushes and correlation IDs, and aborts
// where the real library can crash. It is configured by environment variables:
//   FAKE_FAIL           the name of a function that returns CUPTI_ERROR_UNKNOWN
//   FAKE_CUPTI_VERSION  the version that cuptiGetVersion reports
//   FAKE_OLD_DRIVER     cuptiGetCallbackName lists a function that the driver lacks
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <thread>

#include "common/base/clock.h"
#include "tests/fakes/device.h"

#pragma GCC visibility push(default)
#include <cupti_driver_cbid.h>
#include <cupti_version.h>

#include "tests/fakes/activity.h"
#pragma GCC visibility pop

namespace {

constexpr auto kLaunchCallbackId = CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel;
constexpr auto kCopyCallbackId = CUPTI_DRIVER_TRACE_CBID_cuMemcpyAsync;
constexpr auto kInstantiateGraphCallbackId = CUPTI_DRIVER_TRACE_CBID_cuGraphInstantiateWithFlags;
constexpr auto kLaunchGraphCallbackId = CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch;
constexpr CUpti_CallbackId kUnsupportedCallbackId = 812;

struct Buffer {
  uint8_t* bytes = nullptr;
  size_t size = 0;
  size_t used_size = 0;
  int64_t finished_at = 0;
};

struct State {
  std::mutex mutex;
  CUpti_BuffersCallbackRequestFunc request = nullptr;
  CUpti_BuffersCallbackCompleteFunc complete = nullptr;
  CUpti_TimestampCallbackFunc clock = nullptr;
  bool traced_graph = false;
  std::atomic<bool> has_paused = false;
  CUpti_CallbackFunc subscriber = nullptr;
  void* subscriber_data = nullptr;
  std::set<CUpti_CallbackId> callbacks;
  std::set<CUpti_ActivityKind> kinds;
  std::deque<Buffer> buffers;
  std::atomic<int> active_call_count = 0;
  std::atomic<uint32_t> last_correlation_id = UINT32_MAX - 1000;  // wraps around in every replay
};

State& GetState() {
  static auto* const state = new State;
  return *state;
}

int64_t GetUnixNanos() { return stepscope::ReadClock(CLOCK_REALTIME).count(); }

template <typename Action>
CUptiResult CallWithState(std::string_view function, Action action) {
  const char* const failing_function = std::getenv("FAKE_FAIL");
  if (failing_function != nullptr && function == failing_function) return CUPTI_ERROR_UNKNOWN;
  const std::lock_guard lock(GetState().mutex);
  action(GetState());
  return CUPTI_SUCCESS;
}

uint8_t* AllocateRecord(State& state, int64_t finished_at) {
  if (state.buffers.empty() ||
      state.buffers.back().used_size + kActivityBytes > state.buffers.back().size) {
    Buffer& buffer = state.buffers.emplace_back();
    size_t max_records = 0;
    state.request(&buffer.bytes, &buffer.size, &max_records);
  }
  Buffer& buffer = state.buffers.back();
  buffer.finished_at = finished_at;
  buffer.used_size += kActivityBytes;
  return buffer.bytes + buffer.used_size - kActivityBytes;
}

// Releases the lock before the callback, because the subscriber may call CUPTI.
void InvokeSubscriber(CUpti_CallbackId id, CUpti_ApiCallbackSite site, uint32_t correlation_id,
                      void* argument) {
  State& state = GetState();
  std::unique_lock lock(state.mutex);
  const CUpti_CallbackFunc subscriber = state.callbacks.contains(id) ? state.subscriber : nullptr;
  void* const data = state.subscriber_data;
  lock.unlock();
  CUresult result = CUDA_SUCCESS;
  const CUpti_CallbackData call{.callbackSite = site,
                                .functionParams = static_cast<const void*>(&argument),
                                .functionReturnValue = &result,
                                .correlationId = correlation_id};
  if (subscriber != nullptr) subscriber(data, CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
}

template <typename Body>
void RunDriverCall(CUpti_CallbackId id, Body body, void* argument = nullptr) {
  const uint32_t correlation_id = ++GetState().last_correlation_id;
  InvokeSubscriber(id, CUPTI_API_ENTER, correlation_id, argument);
  ++GetState().active_call_count;
  body(correlation_id);
  --GetState().active_call_count;
  InvokeSubscriber(id, CUPTI_API_EXIT, correlation_id, argument);
}

void ExecuteActivity(uint8_t* record, const char* kernel_name, uint32_t correlation_id) {
  State& state = GetState();
  const std::lock_guard lock(state.mutex);
  VisitActivity(record, [&](auto& activity) {
    const FakeInterval work = fake_enqueue(activity.end - activity.start);
    activity.correlationId = correlation_id;
    if (!state.kinds.contains(activity.kind) || state.request == nullptr) return;
    const int64_t now = state.clock != nullptr ? state.clock() : GetUnixNanos();
    const int64_t offset = now - GetUnixNanos();
    state.traced_graph |= activity.graphId != 0;
    activity.start = work.start + offset;
    activity.end = work.end + offset;
    if (CUpti_ActivityKernel9* kernel = AsKernel(record)) kernel->name = kernel_name;
    std::memcpy(AllocateRecord(state, work.end), record, kActivityBytes);
  });
}

void InstantiateGraph(void* executable) {
  RunDriverCall(kInstantiateGraphCallbackId, [](uint32_t) {}, static_cast<void*>(&executable));
}

void LaunchGraph(void* executable, const void* record, size_t size, bool is_first) {
  alignas(8) uint8_t copy[kActivityBytes] = {};
  std::memcpy(copy, record, std::min(size, kActivityBytes));
  const auto run = [&](uint32_t correlation_id) {
    CallWithState("", [&](State& state) {
      const bool traced = state.kinds.contains(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
      if (is_first && traced && state.has_paused) std::abort();
      if (is_first || traced || state.buffers.empty()) return;
      const Buffer& buffer = state.buffers.back();
      CUpti_ActivityKernel9* const last =
          AsKernel(buffer.bytes + buffer.used_size - kActivityBytes);
      if (last != nullptr && last->graphId != 0) last->end += 1'000'000;
    });
    ExecuteActivity(copy, "node", correlation_id);
  };
  RunDriverCall(kLaunchGraphCallbackId, run, executable);
}

void* AllocateBlockWithListNode() {
  void* const block = std::malloc(3 * sizeof(void*));
  void* volatile* volatile node = static_cast<void**>(std::malloc(3 * sizeof(void*)));
  node[2] = block;
  std::free(static_cast<void*>(const_cast<void**>(node)));
  return block;
}

CUptiResult SetKindEnabled(std::string_view function, CUpti_ActivityKind kind, bool enabled) {
  if (GetState().active_call_count != 0) std::abort();
  return CallWithState(function, [&](State& state) {
    state.kinds.erase(kind);
    if (enabled) state.kinds.insert(kind);
    if (!enabled) state.has_paused = true;
  });
}

}  // namespace

extern "C" {

void fake_launch(const void* record, size_t size, const char* kernel_name) {
  alignas(8) uint8_t copy[kActivityBytes] = {};
  std::memcpy(copy, record, std::min(size, kActivityBytes));
  RunDriverCall(
      AsKernel(copy) != nullptr ? kLaunchCallbackId : kCopyCallbackId,
      [&](uint32_t correlation_id) { ExecuteActivity(copy, kernel_name, correlation_id); });
}

void fake_launch_new_graph(const void* record, size_t size, int launch_count) {
  char graph = 0;
  InstantiateGraph(&graph);
  for (int replay = 0; replay < launch_count; ++replay) {
    LaunchGraph(&graph, record, size, replay == 0);
  }
}

void fake_replay_during_first_launch(const void* record, size_t size) {
  char old_graph = 0;
  char new_graph = 0;
  InstantiateGraph(&old_graph);
  InstantiateGraph(&new_graph);
  for (int replay = 0; replay < 3; ++replay) LaunchGraph(&old_graph, record, size, replay == 0);
  const auto replay_on_other_thread = [&](uint32_t) {
    std::thread(LaunchGraph, &old_graph, record, size, false).join();
  };
  RunDriverCall(kLaunchGraphCallbackId, replay_on_other_thread, &new_graph);
  LaunchGraph(&old_graph, record, size, false);
}

void fake_block_in_copy(void (*wait)()) {
  RunDriverCall(kCopyCallbackId, [&](uint32_t) { wait(); });
}

void fake_launch_with_blocks(int launch_count, int delay) {
  std::deque<void*> pending_blocks;
  for (int i = 0; i < launch_count; ++i) {
    RunDriverCall(kLaunchCallbackId, [&](uint32_t) {
      pending_blocks.push_back(AllocateBlockWithListNode());
      if (std::ssize(pending_blocks) <= delay) return;
      if (delay >= 0) std::free(pending_blocks.front());
      pending_blocks.pop_front();
    });
  }
  for (void* const block : pending_blocks) std::free(block);
}

CUptiResult cuptiGetVersion(uint32_t* version) {
  if (std::getenv("FAKE_STUB") != nullptr) std::abort();  // as CUPTI 13.2 does
  const char* const version_override = std::getenv("FAKE_CUPTI_VERSION");
  return CallWithState(__func__, [&](State&) {
    *version = version_override != nullptr ? std::stoi(version_override) : CUPTI_API_VERSION;
  });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  return SetKindEnabled(__func__, kind, true);
}

CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  return SetKindEnabled(__func__, kind, false);
}

CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute, size_t*, void*) {
  return CallWithState(__func__, [](State&) {});
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  return CallWithState(__func__, [&](State& state) { state.clock = clock; });
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return CallWithState(__func__, [&](State& state) {
    state.request = request;
    state.complete = complete;
  });
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
  return CallWithState(__func__, [&](State& state) {
    const int64_t until = flags == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? INT64_MAX : GetUnixNanos();
    for (; !state.buffers.empty() && state.buffers.front().finished_at <= until;
         state.buffers.pop_front()) {
      const Buffer& buffer = state.buffers.front();
      state.complete(nullptr, 0, buffer.bytes, buffer.size, buffer.used_size);
    }
  });
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t valid_size,
                                       CUpti_Activity** record) {
  uint8_t* const next =
      *record == nullptr ? buffer : reinterpret_cast<uint8_t*>(*record) + kActivityBytes;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < buffer + valid_size ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* dropped) {
  return CallWithState(__func__, [&](State&) { *dropped = 0; });
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* data) {
  if (GetState().subscriber != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  return CallWithState(__func__, [&](State& state) {
    *handle = reinterpret_cast<CUpti_SubscriberHandle>(&state);
    state.subscriber = callback;
    state.subscriber_data = data;
  });
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  return CallWithState(__func__, [](State& state) {
    state.subscriber = nullptr;
    state.callbacks.clear();
  });
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId id) {
  if (id == kUnsupportedCallbackId) return CUPTI_ERROR_INVALID_PARAMETER;
  return CallWithState(__func__, [&](State& state) {
    state.callbacks.erase(id);
    if (enable != 0) state.callbacks.insert(id);
  });
}

CUptiResult cuptiEnableAllDomains(uint32_t enable, CUpti_SubscriberHandle) {
  if (enable != 0) std::abort();  // it would slow every CUDA call
  return CallWithState(__func__, [](State& state) { state.callbacks.clear(); });
}

CUptiResult cuptiEnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain) {
  return cuptiEnableAllDomains(enable, handle);
}

CUptiResult cuptiSupportedDomains(size_t* count, CUpti_DomainTable* table) {
  static CUpti_CallbackDomain domain = CUPTI_CB_DOMAIN_DRIVER_API;
  *count = 1;
  *table = &domain;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain, uint32_t id, const char** name) {
  return CallWithState(__func__, [&](State&) {
    if (id == kLaunchCallbackId) *name = "cuLaunchKernel";
    if (id == kCopyCallbackId) *name = "cuMemcpyAsync";
    if (id == kInstantiateGraphCallbackId) *name = "cuGraphInstantiateWithFlags";
    if (id == kLaunchGraphCallbackId) *name = "cuGraphLaunch";
    if (id == kUnsupportedCallbackId && std::getenv("FAKE_OLD_DRIVER") != nullptr) {
      *name = "cuGraphGetId";
    }
  });
}

CUptiResult cuptiFinalize() {
  return CallWithState(__func__, [](State& state) {
    if (state.traced_graph) std::abort();  // with the real CUPTI, the next launch fails
    state.kinds.clear();
    state.request = nullptr;
  });
}

}  // extern "C"
