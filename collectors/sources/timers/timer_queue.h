// Holds the intervals of named timers until the GPU completes them.
#pragma once

#include <atomic>
#include <list>
#include <memory>

#include "collectors/core/recording/user_metrics.h"
#include "collectors/sources/timers/interval.h"
#include "common/base/debug_assert.h"
#include "common/base/mutex.h"

namespace stepscope::timers {

// Any thread may call Add(); only the background thread calls Poll(). `mutex_` is a leaf lock.
class TimerQueue {
 public:
  static constexpr size_t kMaxPendingIntervals = 32768;

  // `interval` must be stopped. It is dropped if the queue holds kMaxPendingIntervals.
  void Add(std::shared_ptr<const Interval> interval, recording::UserMetric& histogram);
  // Adds each completed interval to its histogram, and discards the failed ones.
  void Poll();
  uint64_t dropped_count() const { return dropped_count_; }

 private:
  struct PendingInterval {
    std::shared_ptr<const Interval> interval;
    recording::UserMetric& histogram;
  };

  std::atomic<size_t> size_ = 0;
  std::atomic<uint64_t> dropped_count_ = 0;

  Mutex mutex_;
  std::list<PendingInterval> added_ STEPSCOPE_GUARDED_BY(mutex_);

  ThreadChecker background_thread_;
  std::list<PendingInterval> polled_;
};

}  // namespace stepscope::timers
