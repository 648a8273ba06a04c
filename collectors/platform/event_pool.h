// A pool of GPU timing events. Their driver handles are reused and never destroyed.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "collectors/platform/gpu_runtime.h"
#include "common/base/clock.h"
#include "common/base/mutex.h"

namespace stepscope::platform {

class EventPool;

// A timing event that was recorded on a stream, or an empty object. The destructor returns the
// handle to its pool and locks the pool's mutex to do so. The const methods are thread-safe.
class Event {
 public:
  explicit operator bool() const { return handle_ != nullptr; }
  GpuRuntime::ContextId context_id() const { return handle_.get_deleter().context_id; }

  // Never blocks. Returns kFailed if the event is empty or its context was destroyed or reset.
  EventStatus Poll() const;
  // Returns the GPU time from `start` to this event, for which Poll() must have returned kDone.
  // Returns std::nullopt if `start` is empty or in another context, or if the driver call fails.
  std::optional<Duration> GetElapsedSince(const Event& start) const;

 private:
  friend class EventPool;
  struct EventDeleter {
    EventPool* pool;
    void* context;
    GpuRuntime::ContextId context_id;
    void operator()(void* handle) const;
  };

  std::unique_ptr<void, EventDeleter> handle_;
};

// Keeps one free list of event handles per context. It must outlive its events.
//
// Threads: thread-safe.
// Lock order: `mutex_` is a leaf lock, and is never held during a driver call.
class EventPool {
 public:
  // `on_first_event` is called once, before the first event is created. The GPU runtime is
  // initialized at that point.
  EventPool(const GpuRuntime& gpu_runtime, void (*on_first_event)())
      : gpu_runtime_(gpu_runtime), on_first_event_(on_first_event) {}

  // Records an event on `stream`. Returns an empty event if `stream` is unknown or capturing, or
  // if a driver call fails.
  Event Record(const Stream& stream);

  const GpuRuntime& gpu_runtime() const { return gpu_runtime_; }
  // The fork handlers hold it across fork().
  Mutex& mutex() { return mutex_; }

 private:
  friend class Event;
  void* AcquireHandle(GpuRuntime::ContextId context_id);
  void ReleaseHandle(GpuRuntime::ContextId context_id, void* handle);

  const GpuRuntime& gpu_runtime_;
  std::atomic<void (*)()> on_first_event_;
  Mutex mutex_;
  std::map<GpuRuntime::ContextId, std::vector<void*>> free_handles_ STEPSCOPE_GUARDED_BY(mutex_);
};

// Blocks until `pollable.Poll()` is no longer kPending, and returns that status. It polls because
// the drivers' synchronization calls can invalidate a graph capture.
template <typename Pollable>
EventStatus WaitForCompletion(const Pollable& pollable) {
  constexpr int kSpinPollCount = 200;
  constexpr std::chrono::microseconds kPollInterval{50};
  EventStatus status = pollable.Poll();
  for (int64_t poll_count = 0; status == EventStatus::kPending; status = pollable.Poll()) {
    if (++poll_count > kSpinPollCount) std::this_thread::sleep_for(kPollInterval);
  }
  return status;
}

}  // namespace stepscope::platform
