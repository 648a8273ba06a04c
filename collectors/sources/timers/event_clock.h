// Measures when a stream reached a point, with pooled events that are polled and never waited for.
#pragma once

#include <deque>
#include <map>

#include "collectors/core/types/stream_clock.h"
#include "collectors/platform/event_pool.h"
#include "common/base/debug_assert.h"
#include "common/base/mutex.h"

namespace stepscope::timers {

// Any thread may call RecordEvent(); only the background thread reads and discards events.
// Lock order: after Recorder, before EventPool. `mutex_` is never held during a driver call.
class EventClock final : public StreamClock {
 public:
  explicit EventClock(platform::EventPool& event_pool) : event_pool_(event_pool) {}

  bool RecordEvent(const Stream& stream, TimePoint now) override;
  ReadResult ReadOldestEvent() override;
  void DiscardOldestEvent() override;

 private:
  struct PendingEvent {
    platform::Event event;
    TimePoint not_before;  // lower bound on its completion time
  };
  // The last event that was read in a context, from which the next one is measured.
  struct Anchor {
    platform::Event event;
    StreamTimestamp timestamp;
  };

  // Makes the completed event its context's anchor, and returns its timestamp.
  StreamTimestamp AdvanceAnchor(PendingEvent& completed);

  platform::EventPool& event_pool_;
  Mutex mutex_;
  std::deque<PendingEvent> pending_events_ STEPSCOPE_GUARDED_BY(mutex_);

  ThreadChecker background_thread_;
  std::map<platform::GpuRuntime::ContextId, Anchor> anchors_;
  uint32_t last_clock_epoch_ = 0;
};

}  // namespace stepscope::timers
