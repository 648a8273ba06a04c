// Operations on a sequence container whose elements are sorted by their `end` member.
#pragma once

#include <algorithm>
#include <vector>

#include "common/base/clock.h"

namespace stepscope::inline types {

template <typename Queue>
auto FindFirstEndingAtOrAfter(TimePoint time, Queue& queue) {
  return std::ranges::lower_bound(queue, time, {}, &Queue::value_type::end);
}

template <typename Queue>
void EraseEndedBefore(TimePoint time, Queue& queue) {
  queue.erase(queue.begin(), FindFirstEndingAtOrAfter(time, queue));
}

template <typename Queue>
std::vector<typename Queue::value_type> TakeEndedBefore(TimePoint time, Queue& queue) {
  const auto end = FindFirstEndingAtOrAfter(time, queue);
  std::vector<typename Queue::value_type> taken(queue.begin(), end);
  queue.erase(queue.begin(), end);
  return taken;
}

}  // namespace stepscope::inline types
