#include "collectors/platform/event_pool.h"

#include "common/base/debug_assert.h"
#include "common/base/exception_guard.h"

namespace stepscope::platform {

EventStatus Event::Poll() const {
  if (!handle_) return EventStatus::kFailed;
  const EventDeleter& deleter = handle_.get_deleter();
  const GpuRuntime& gpu_runtime = deleter.pool->gpu_runtime();
  if (gpu_runtime.GetContextId(deleter.context) != deleter.context_id) return EventStatus::kFailed;
  return gpu_runtime.QueryEvent(handle_.get());
}

std::optional<Duration> Event::GetElapsedSince(const Event& start) const {
  if (!start || start.context_id() != context_id()) return std::nullopt;
  STEPSCOPE_DEBUG_ASSERT(handle_ != nullptr);
  const GpuRuntime& gpu_runtime = handle_.get_deleter().pool->gpu_runtime();
  return gpu_runtime.GetElapsedTime(start.handle_.get(), handle_.get());
}

void Event::EventDeleter::operator()(void* handle) const {
  CatchExceptions(Component::kTimers, [&] { pool->ReleaseHandle(context_id, handle); });
}

Event EventPool::Record(const Stream& stream) {
  if (stream.context == nullptr || stream.capturing) return {};
  const std::optional context_id = gpu_runtime_.GetContextId(stream.context);
  if (!context_id) return {};
  Event event;
  event.handle_ = {AcquireHandle(*context_id), {this, stream.context, *context_id}};
  if (!event || !gpu_runtime_.RecordEvent(event.handle_.get(), stream.handle)) return {};
  return event;
}

void* EventPool::AcquireHandle(GpuRuntime::ContextId context_id) {
  {
    const MutexLock lock(mutex_);
    if (std::vector<void*>& handles = free_handles_[context_id]; !handles.empty()) {
      void* const handle = handles.back();
      handles.pop_back();
      return handle;
    }
  }
  if (const auto on_first_event = on_first_event_.exchange(nullptr)) on_first_event();
  return gpu_runtime_.CreateEvent();
}

void EventPool::ReleaseHandle(GpuRuntime::ContextId context_id, void* handle) {
  const MutexLock lock(mutex_);
  free_handles_[context_id].push_back(handle);
}

}  // namespace stepscope::platform
