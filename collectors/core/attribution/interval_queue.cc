#include "collectors/core/attribution/interval_queue.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "common/base/debug_assert.h"

namespace stepscope::attribution {

void IntervalQueue::AddIntervals(const RecorderOutput& output) {
  for (const TracingInterval& interval : output.intervals) intervals_.push_back({interval});
  tracing_ = output.tracing;

  bool next_traced = tracing_;
  TimePoint next_traced_begin = tracing_ ? GetOpenIntervalBegin() : kNever;
  TimePoint window_end = kNever;
  for (PendingInterval& interval : std::views::reverse(intervals_)) {
    if (interval.traced) {
      if (!next_traced) window_end = interval.end;
      interval.window_end = window_end;
      interval.records_until = std::exchange(next_traced_begin, interval.begin);
    }
    next_traced = interval.traced;
  }
}

PendingInterval IntervalQueue::PopFront() {
  STEPSCOPE_DEBUG_ASSERT(!empty());
  PendingInterval interval = intervals_.front();
  intervals_.pop_front();
  popped_until_ = interval.end;
  window_begin_ = interval.traced ? std::min(window_begin_, interval.begin) : kNever;
  interval.window_begin = window_begin_;
  return interval;
}

std::optional<TimePoint> IntervalQueue::FindOldestTracedBegin() const {
  const auto traced = std::ranges::find(intervals_, true, &TracingInterval::traced);
  if (traced != intervals_.end()) return traced->begin;
  return tracing_ ? std::optional(GetOpenIntervalBegin()) : std::nullopt;
}

}  // namespace stepscope::attribution
