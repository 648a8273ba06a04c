#pragma once

#include <deque>
#include <optional>

#include "collectors/core/types/recorder_output.h"

namespace stepscope::attribution {

// A tracing interval and its position in its window. The added fields apply only if it is traced.
struct PendingInterval : TracingInterval {
  TimePoint window_begin = kNever;
  TimePoint window_end = kNever;  // kNever while the window is open
  // The interval's records are those launched before this time. It is the beginning of the next
  // traced interval, because a launch may have been in progress when tracing was paused.
  TimePoint records_until;

  bool OpensWindow() const { return begin == window_begin; }
  bool ClosesWindow() const { return end == window_end; }
};

// The intervals whose records or steps have not all arrived, oldest first. Background thread only.
class IntervalQueue {
 public:
  explicit IntervalQueue(TimePoint now) : popped_until_(now) {}

  void AddIntervals(const RecorderOutput& output);
  // Requires a nonempty queue.
  PendingInterval PopFront();

  bool empty() const { return intervals_.empty(); }
  const TracingInterval& front() const { return intervals_.front(); }
  TimePoint popped_until() const { return popped_until_; }
  // Returns the beginning of the oldest traced interval that is queued or still open, or
  // std::nullopt if there is none.
  std::optional<TimePoint> FindOldestTracedBegin() const;

 private:
  TimePoint GetOpenIntervalBegin() const { return empty() ? popped_until_ : intervals_.back().end; }

  std::deque<PendingInterval> intervals_;
  bool tracing_ = false;  // in the open interval
  TimePoint popped_until_;
  TimePoint window_begin_ = kNever;
};

}  // namespace stepscope::attribution
