#include "collectors/sources/timers/timer_queue.h"

#include "common/base/log.h"

namespace stepscope::timers {
namespace {

// Returns false if `interval` is still pending.
bool ObserveIfDone(const Interval& interval, recording::UserMetric& histogram) {
  const platform::EventStatus status = interval.Poll();
  if (status != platform::EventStatus::kDone) return status == platform::EventStatus::kFailed;
  if (const std::optional<Duration> elapsed = interval.GetElapsedTime()) {
    histogram.Observe(ToSeconds(*elapsed));
  }
  return true;
}

}  // namespace

void TimerQueue::Add(std::shared_ptr<const Interval> interval, recording::UserMetric& histogram) {
  if (size_ >= kMaxPendingIntervals) {
    if (dropped_count_++ == 0) {
      LogDebug("dropping timer intervals: {} are pending", kMaxPendingIntervals);
    }
    return;
  }
  const MutexLock lock(mutex_);
  added_.push_back({std::move(interval), histogram});
  ++size_;
}

void TimerQueue::Poll() {
  background_thread_.Check();
  {
    const MutexLock lock(mutex_);
    polled_.splice(polled_.end(), added_);
  }
  size_ -= polled_.remove_if(
      [](PendingInterval& pending) { return ObserveIfDone(*pending.interval, pending.histogram); });
}

}  // namespace stepscope::timers
