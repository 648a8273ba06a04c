#pragma once

#include <algorithm>
#include <deque>

#include "common/base/clock.h"

namespace stepscope::inline types {

// A step function of time, whose value is Value{} before the first change. Not thread-safe, even
// for concurrent reads.
template <typename Value>
class Timeline {
 public:
  // `time` must not decrease between calls.
  void Set(TimePoint time, Value value) {
    if (changes_.empty() || changes_.back().value != value) changes_.push_back({time, value});
  }

  Value GetValueAt(TimePoint time) const {
    // Queries are mostly in time order, so the result is usually just after the previous one.
    auto first = changes_.begin() + static_cast<ptrdiff_t>(std::min(hint_, changes_.size()));
    if (first != changes_.begin() && std::prev(first)->time > time) first = changes_.begin();
    auto last = first + std::min<ptrdiff_t>(changes_.end() - first, 4);
    if (last != changes_.end() && last->time <= time) last = changes_.end();
    const auto after = std::ranges::upper_bound(first, last, time, {}, &Change::time);
    hint_ = after - changes_.begin();
    return after == changes_.begin() ? Value{} : std::prev(after)->value;
  }

  void EraseBefore(TimePoint time) {
    while (changes_.size() > 1 && changes_[1].time <= time) changes_.pop_front();
  }

  size_t size() const { return changes_.size(); }

 private:
  struct Change {
    TimePoint time;
    Value value;
  };
  std::deque<Change> changes_;
  mutable size_t hint_ = 0;
};

}  // namespace stepscope::inline types
