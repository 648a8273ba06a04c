#pragma once

#include <cstdint>

#include "common/base/clock.h"

namespace stepscope::inline types {

// An interval of host time that was either fully traced or fully untraced. Intervals are
// contiguous. A window is a maximal sequence of traced intervals.
struct TracingInterval {
  TimePoint begin;
  TimePoint end;
  bool traced = false;
  // Up to `end`, the current step has not overrun and tracing has not been toggled within it.
  bool regular = false;
  bool ends_step = false;
  // An untraced interval between two windows that are scheduled by time, not by steps.
  bool timed_gap = false;
  uint64_t session_id = 0;  // of the trace session that contains it, or 0
  bool ends_session = false;
};

}  // namespace stepscope::inline types
