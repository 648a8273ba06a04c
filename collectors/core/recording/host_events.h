#pragma once

#include <pthread.h>

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "collectors/core/recording/thread_event_buffer.h"
#include "common/base/debug_assert.h"
#include "common/base/mutex.h"

namespace stepscope::recording {

// Transfers host events from the training threads to the background thread, through one
// ThreadEventBuffer per thread. It must outlive every thread that has used it. Thread-safe except
// where noted. Its mutex is a leaf lock.
class HostEvents {
 public:
  static constexpr uint16_t kMaxThreads = 4096;

  // A training thread calls `wake_consumer` as its buffer fills up. The callback must not lock.
  HostEvents(NameTable& names, std::function<void()> wake_consumer,
             uint16_t max_threads = kMaxThreads);
  ~HostEvents();

  // Returns the calling thread's buffer, which is never null. If `max_threads` other threads own
  // one, its index is kNoThread and it drops every event, but it still tracks the open scopes, so
  // that no step or phase is lost.
  ThreadEventBuffer* GetThreadBuffer() {
    ThreadEventBuffer* const buffer = FindThreadBuffer();
    return buffer != nullptr ? buffer : AcquireThreadBuffer();
  }
  // Returns null if the calling thread has no buffer yet.
  ThreadEventBuffer* FindThreadBuffer() const {
    return static_cast<ThreadEventBuffer*>(pthread_getspecific(key_));
  }

  // Removes and returns all threads' events before `time`, sorted by time. Background thread only.
  std::vector<HostEvent> DrainBefore(TimePoint time);
  // Returns the cumulative count of events dropped because a buffer was full or unavailable.
  uint64_t GetDroppedCount() const;

 private:
  ThreadEventBuffer* AcquireThreadBuffer();

  NameTable& names_;
  const std::function<void()> wake_consumer_;
  const uint16_t max_threads_;
  pthread_key_t key_{};
  ThreadChecker consumer_thread_;
  Mutex mutex_;
  std::vector<std::unique_ptr<ThreadEventBuffer>> buffers_ STEPSCOPE_GUARDED_BY(mutex_);
  // The same buffers in the same order, as an append-only list that is read without the mutex.
  std::atomic<ThreadEventBuffer*> first_buffer_ = nullptr;
};

}  // namespace stepscope::recording
