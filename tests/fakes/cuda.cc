// A fake CUDA driver, configured by environment variables:
//   FAKE_NO_GAPS            the time between two events is exactly the work enqueued between them
//   FAKE_EVENT_NANOSECONDS  each recorded event enqueues work of this duration
//   FAKE_STUB               cuDriverGetVersion fails as it does in the toolkit's stub library
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <numeric>
#include <string>
#include <thread>
#include <utility>

#include "common/base/clock.h"
#include "tests/fakes/device.h"

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

// cuda.h maps these names to later versions than the ones that the collector binds.
#undef cuDeviceGetUuid
#undef cuEventElapsedTime

struct CUevent_st {
  std::atomic<int64_t> time;
  std::atomic<int64_t> enqueued_work_ns;
};

namespace {

constexpr int64_t kLaunchLatencyNanos = 2'000;

std::atomic<bool> g_initialized;
std::mutex g_mutex;
int64_t g_busy_until = 0;
std::atomic<int64_t> g_enqueued_work_ns;
std::atomic<int> g_created_event_count;
std::atomic<int> g_recorded_event_count;
std::atomic<bool> g_faulted;

// At most one stream captures at a time, in global mode. All streams share one work queue.
std::atomic<CUstream> g_capturing_stream;
std::atomic<bool> g_capture_invalidated;
size_t g_captured_node_count = 0;
thread_local CUstreamCaptureMode t_capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

int64_t GetUnixNanos() { return stepscope::ReadClock(CLOCK_REALTIME).count(); }

template <typename Value>
CUresult SetOutput(Value* output, Value value) {
  *output = value;
  return g_initialized ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUcontext GetContext() { return reinterpret_cast<CUcontext>(&g_initialized); }

bool IsCapturing(CUstream stream) { return stream != nullptr && stream == g_capturing_stream; }

CUresult InvalidateCapture() {
  g_capture_invalidated = true;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

void SleepUntil(int64_t time) {
  std::this_thread::sleep_for(std::chrono::nanoseconds(time - GetUnixNanos()));
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

FakeInterval fake_enqueue(int64_t duration_ns) {
  const std::lock_guard lock(g_mutex);
  const int64_t start = std::max(g_busy_until, GetUnixNanos() + kLaunchLatencyNanos);
  g_busy_until = start + duration_ns;
  g_enqueued_work_ns += duration_ns;
  return {start, g_busy_until};
}

void fake_synchronize() { SleepUntil(fake_enqueue(0).end); }
int fake_events_created() { return g_created_event_count; }
int fake_events_recorded() { return g_recorded_event_count; }
void fake_fault() { g_faulted = true; }

CUresult cuInit(unsigned) {
  const char* const path = std::getenv("CUDA_INJECTION64_PATH");
  if (void* library = path != nullptr && !g_initialized ? dlopen(path, RTLD_NOW) : nullptr) {
    reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  }
  g_initialized = true;
  return CUDA_SUCCESS;
}

// Does not require cuInit.
CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return std::getenv("FAKE_STUB") != nullptr ? CUDA_ERROR_STUB_LIBRARY : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) { return SetOutput(context, GetContext()); }
CUresult cuStreamGetCtx(CUstream, CUcontext* context) { return SetOutput(context, GetContext()); }
CUresult cuCtxGetId(CUcontext, unsigned long long* id) { return SetOutput(id, 1ULL); }
CUresult cuCtxGetDevice(CUdevice* device) { return SetOutput(device, 0); }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuModuleLoadData(CUmodule*, const void*) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction*, CUmodule, const char*) { return CUDA_SUCCESS; }

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return SetOutput(context, GetContext());
}

CUresult cuStreamCreate(CUstream* stream, unsigned) {
  return SetOutput(stream, reinterpret_cast<CUstream>(new char));
}

CUresult cuStreamSynchronize(CUstream) {
  fake_synchronize();
  return CUDA_SUCCESS;
}

// A kernel's first parameter is its duration in nanoseconds.
CUresult cuLaunchKernel(CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, CUstream stream, void** parameters, void**) {
  if (IsCapturing(stream)) {
    ++g_captured_node_count;
  } else {
    fake_enqueue(*static_cast<int64_t*>(parameters[0]));
  }
  return CUDA_SUCCESS;
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data, unsigned) {
  if (IsCapturing(stream)) return InvalidateCapture();
  std::thread([=, deadline = fake_enqueue(0).end] {
    SleepUntil(deadline);
    callback(stream, g_faulted ? CUDA_ERROR_LAUNCH_FAILED : CUDA_SUCCESS, data);
  }).detach();
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  g_captured_node_count = 0;
  g_capturing_stream = stream;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream, CUgraph*) {
  g_capturing_stream = nullptr;
  return g_capture_invalidated.exchange(false) ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                                               : CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph, CUgraphNode*, size_t* count) {
  return SetOutput(count, g_captured_node_count);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  std::swap(*mode, t_capture_mode);
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  if (stream == nullptr && g_capturing_stream != nullptr) return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  return SetOutput(status, IsCapturing(stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                               : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned*, int* active) {
  return device == 0 ? SetOutput(active, 1) : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  std::iota(std::begin(uuid->bytes), std::end(uuid->bytes), static_cast<char>(device * 16));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::strncpy(name, "Replayed GPU", size);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  ++g_created_event_count;
  return SetOutput(event, new CUevent_st);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  // The real driver captures the event, and invalidates the capture only when it is queried.
  if (IsCapturing(stream) || (stream == nullptr && g_capturing_stream != nullptr)) {
    return InvalidateCapture();
  }
  ++g_recorded_event_count;
  static const char* const event_nanos = std::getenv("FAKE_EVENT_NANOSECONDS");
  event->time = fake_enqueue(event_nanos != nullptr ? std::stoi(event_nanos) : 0).end;
  event->enqueued_work_ns = g_enqueued_work_ns.load();
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  if (g_capturing_stream != nullptr && t_capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL) {
    return InvalidateCapture();
  }
  if (g_faulted) return CUDA_ERROR_LAUNCH_FAILED;
  return event->time <= GetUnixNanos() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  if (const CUresult result = cuEventQuery(end)) return result;
  static const bool no_gaps = std::getenv("FAKE_NO_GAPS") != nullptr;
  const int64_t elapsed =
      no_gaps ? end->enqueued_work_ns - start->enqueued_work_ns : end->time - start->time;
  return SetOutput(milliseconds, static_cast<float>(elapsed) / 1e6F);
}

}  // extern "C"
#pragma GCC visibility pop
