#include "collectors/sources/timers/event_clock.h"

#include <algorithm>
#include <utility>

namespace stepscope::timers {
namespace {

constexpr size_t kMaxPendingEvents = 8192;

}  // namespace

bool EventClock::RecordEvent(const Stream& stream, TimePoint now) {
  if (const MutexLock lock(mutex_); pending_events_.size() >= kMaxPendingEvents) return false;
  platform::Event event = event_pool_.Record(stream);
  if (!event) return false;
  const MutexLock lock(mutex_);
  pending_events_.push_back({std::move(event), now});
  return true;
}

StreamClock::ReadResult EventClock::ReadOldestEvent() {
  background_thread_.Check();
  MutexLock lock(mutex_);
  STEPSCOPE_DEBUG_ASSERT(!pending_events_.empty());
  PendingEvent& oldest = pending_events_.front();  // push_back() keeps the reference valid
  lock.unlock();
  const TimePoint poll_time = Now();
  const platform::EventStatus status = oldest.event.Poll();
  if (status == platform::EventStatus::kPending) {
    oldest.not_before = poll_time;
    return {.pending = true};
  }
  ReadResult result;
  if (status == platform::EventStatus::kDone) result.timestamp = AdvanceAnchor(oldest);
  lock.lock();
  pending_events_.pop_front();
  return result;
}

void EventClock::DiscardOldestEvent() {
  background_thread_.Check();
  const MutexLock lock(mutex_);
  STEPSCOPE_DEBUG_ASSERT(!pending_events_.empty());
  pending_events_.pop_front();
}

StreamTimestamp EventClock::AdvanceAnchor(PendingEvent& completed) {
  Anchor& anchor = anchors_[completed.event.context_id()];
  StreamTimestamp& timestamp = anchor.timestamp;
  if (const std::optional<Duration> elapsed = completed.event.GetElapsedSince(anchor.event)) {
    // The device clock is not synchronized with the host's. These bounds limit its offset and
    // drift.
    timestamp.wall_time = std::clamp(timestamp.wall_time + *elapsed, completed.not_before, Now());
    timestamp.device_time += *elapsed;
  } else {
    timestamp = {completed.not_before, {}, ++last_clock_epoch_};
  }
  anchor.event = std::move(completed.event);
  return timestamp;
}

}  // namespace stepscope::timers
