#include "collectors/sources/timers/interval.h"

#include <algorithm>

namespace stepscope::timers {

using platform::EventStatus;

Interval::Interval(platform::EventPool& event_pool, TimerClock clock, void* stream)
    : event_pool_(event_pool),
      clock_(clock),
      stream_(stream),
      context_(event_pool.gpu_runtime().GetCurrentContext()),
      error_(RecordEndpoint(start_)) {}

void Interval::Stop() {
  if (error_ != TimerError::kNone) return;
  const bool same_context = event_pool_.gpu_runtime().GetCurrentContext() == context_;
  error_ = same_context ? RecordEndpoint(stop_) : TimerError::kContextMismatch;
}

TimerError Interval::RecordEndpoint(Endpoint& endpoint) {
  if (context_ == nullptr) {
    if (stream_ != nullptr) return TimerError::kContextMismatch;
    endpoint.time = std::make_shared<std::atomic<TimePoint>>(Now());
    return TimerError::kNone;
  }
  const Stream stream = event_pool_.gpu_runtime().QueryStream(stream_);
  if (stream.context == nullptr || stream.capturing) return TimerError::kCaptured;
  if (clock_ == TimerClock::kDevice) {
    endpoint.event = event_pool_.Record(stream);
    return endpoint.event ? TimerError::kNone : TimerError::kDriverCallFailed;
  }
  endpoint.time = std::make_shared<std::atomic<TimePoint>>(kNotReached);
  return AddCallback(endpoint.time) ? TimerError::kNone : TimerError::kDriverCallFailed;
}

bool Interval::AddCallback(const SharedTime& time) const {
  const auto store_time = [](void*, int status, void* data) {
    const std::unique_ptr<SharedTime> owned(static_cast<SharedTime*>(data));
    **owned = status == platform::GpuFunctions::kSuccess ? Now() : kFailed;
  };
  auto* const callback_data = new SharedTime(time);
  const bool added = event_pool_.gpu_runtime().AddCallback(stream_, store_time, callback_data);
  if (!added) delete callback_data;
  return added;
}

EventStatus Interval::Poll() const {
  if (error_ != TimerError::kNone) return EventStatus::kFailed;
  if (!stop_.time) return stop_.event.Poll();
  const TimePoint min_time = std::min(start_time(), stop_time());
  if (min_time > kNotReached) return EventStatus::kDone;
  // No callback runs in a forked child, or after the driver has shut down.
  const bool pending = min_time == kNotReached && event_pool_.gpu_runtime().GetContextId(context_);
  return pending ? EventStatus::kPending : EventStatus::kFailed;
}

std::optional<Duration> Interval::GetElapsedTime() const {
  return stop_.time ? stop_time() - start_time() : stop_.event.GetElapsedSince(start_.event);
}

}  // namespace stepscope::timers
