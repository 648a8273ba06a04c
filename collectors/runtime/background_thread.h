// The collector's only thread. It blocks all signals, so that the job's threads receive them.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <semaphore>

#include "common/base/clock.h"
#include "common/base/mutex.h"

namespace stepscope::runtime {

// In increasing order of precedence. The thread exits after kFinal.
enum class IterationKind : uint8_t { kPeriodic, kFlush, kFinal };

// Thread-safe. It must never be destroyed after Start(): the thread is detached, so that it cannot
// delay the job's exit. `mutex_` is a leaf lock, and is not held during an iteration.
class BackgroundThread {
 public:
  // Runs one iteration, and returns when the next periodic one is due.
  using IterationFunction = std::function<TimePoint(IterationKind)>;

  explicit BackgroundThread(IterationFunction run_iteration)
      : run_iteration_(std::move(run_iteration)) {}

  // Throws std::system_error if the thread cannot be created.
  void Start();
  // Starts the next iteration early. Lock-free; repeated calls are coalesced.
  void Wake();
  // Requests an iteration of `kind` that begins after this call, and waits up to 2 s for its end.
  void RunIterationAndWait(IterationKind kind);

 private:
  void RunLoop();
  void SleepUntil(TimePoint deadline);

  const IterationFunction run_iteration_;
  // Set from a release of the semaphore until its acquisition, so that the count never exceeds 1.
  std::atomic<bool> wake_pending_ = false;
  std::binary_semaphore wake_semaphore_{0};

  Mutex mutex_;
  std::condition_variable_any iteration_finished_;
  IterationKind next_kind_ STEPSCOPE_GUARDED_BY(mutex_) = IterationKind::kPeriodic;
  uint64_t started_count_ STEPSCOPE_GUARDED_BY(mutex_) = 0;
  uint64_t finished_count_ STEPSCOPE_GUARDED_BY(mutex_) = 0;
  bool stopped_ STEPSCOPE_GUARDED_BY(mutex_) = false;
};

}  // namespace stepscope::runtime
