// The destination of the sources' events. It is global because their callbacks take no user data.
#pragma once

#include <atomic>

#include "collectors/core/recording/host_events.h"
#include "collectors/core/recording/recorder.h"
#include "common/base/exception_guard.h"

namespace stepscope::recording {

struct EventSink {
  Recorder& recorder;
  HostEvents& events;
};

// Null before startup, after shutdown and in a forked child. The pointee is never freed.
inline constinit std::atomic<EventSink*> g_event_sink = nullptr;

// Calls `action(recorder, buffer)` with the calling thread's buffer if the collector is running.
// An exception is counted as an internal error of `component`.
template <typename Action>
void WithEventSink(Component component, Action action) {
  EventSink* const sink = g_event_sink.load(std::memory_order_acquire);
  if (sink == nullptr) return;
  CatchExceptions(component, [&] { action(sink->recorder, *sink->events.GetThreadBuffer()); });
}

}  // namespace stepscope::recording
