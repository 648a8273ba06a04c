// The sources that measure GPU time. Each collector has its own.
#pragma once

#include "collectors/runtime/process_globals.h"
#include "collectors/sources/cupti/tracer.h"
#include "collectors/sources/timers/event_clock.h"
#include "collectors/sources/timers/op_timer.h"
#include "collectors/sources/timers/timer_queue.h"

namespace stepscope::runtime {

struct GpuSources {
  explicit GpuSources(ProcessGlobals& globals)
      : event_clock(globals.event_pool), op_timer(globals.event_pool), tracer(globals.names) {}

  timers::EventClock event_clock;
  timers::OpTimer op_timer;
  timers::TimerQueue timer_queue;
  cupti::Tracer tracer;
};

}  // namespace stepscope::runtime
