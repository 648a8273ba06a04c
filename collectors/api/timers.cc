// The C API's timers.
#include <memory>
#include <optional>

#include "collectors/api/status.h"
#include "collectors/runtime/lifecycle.h"
#include "collectors/sources/timers/interval.h"

using stepscope::platform::EventStatus;
using stepscope::recording::UserMetric;
using stepscope::runtime::GetProcessGlobals;
using stepscope::timers::Interval;
using stepscope::timers::TimerClock;
using stepscope::timers::TimerError;

// One thread uses a timer at a time. The background thread may share a stopped `interval`.
struct stepscope_timer {
  TimerClock clock;
  UserMetric* histogram;  // null for an unnamed timer
  std::shared_ptr<Interval> interval;
  bool running = false;
};

namespace stepscope::api {
namespace {

// Returns the overflow histogram if `name` is new and the limit on timer names is reached.
UserMetric& GetTimerHistogram(const char* name) {
  recording::UserMetrics& metrics = GetProcessGlobals().user_metrics;
  UserMetric* const histogram = metrics.FindOrCreate(Metric::kTimerDuration, name);
  return histogram != nullptr ? *histogram : metrics.other_timers();
}

// Returns STEPSCOPE_OK if `timer` can be read. If `wait` is true, blocks until its stream has
// reached the stop.
stepscope_status CheckCompletion(const stepscope_timer& timer, bool wait) {
  if (!timer.interval) return STEPSCOPE_ERROR_NOT_STARTED;
  if (timer.running) return STEPSCOPE_ERROR_NOT_STOPPED;
  const Interval& interval = *timer.interval;
  if (interval.error() == TimerError::kCaptured) return STEPSCOPE_ERROR_CAPTURED;
  if (interval.error() == TimerError::kContextMismatch) return STEPSCOPE_ERROR_CONTEXT;
  const EventStatus status = wait ? platform::WaitForCompletion(interval) : interval.Poll();
  if (status == EventStatus::kPending) return STEPSCOPE_NOT_READY;
  return status == EventStatus::kDone ? STEPSCOPE_OK : STEPSCOPE_ERROR_GPU;
}

}  // namespace
}  // namespace stepscope::api

namespace api = stepscope::api;

stepscope_status stepscope_timer_create(stepscope_timer_kind kind, const char* name,
                                        stepscope_timer** timer) {
  if (timer == nullptr) return STEPSCOPE_ERROR_ARGUMENT;
  *timer = nullptr;
  const bool valid_kind = kind == STEPSCOPE_EVENT_TIMER || kind == STEPSCOPE_STREAM_TIMER;
  if (!valid_kind || (name != nullptr && *name == '\0')) return STEPSCOPE_ERROR_ARGUMENT;
  return api::CallWithStatus([&] {
    *timer =
        new stepscope_timer{kind == STEPSCOPE_EVENT_TIMER ? TimerClock::kDevice : TimerClock::kWall,
                            name != nullptr ? &api::GetTimerHistogram(name) : nullptr};
    return STEPSCOPE_OK;
  });
}

void stepscope_timer_destroy(stepscope_timer* timer) { delete timer; }

stepscope_status stepscope_timer_start(stepscope_timer* timer, void* stream) {
  if (timer == nullptr || stream == STEPSCOPE_FRAMEWORK_STREAM) return STEPSCOPE_ERROR_ARGUMENT;
  if (timer->running) return STEPSCOPE_ERROR_ALREADY_STARTED;
  return api::CallWithStatus([&] {
    stepscope::runtime::ProcessGlobals& globals = GetProcessGlobals();
    globals.gpu_runtime.LoadIfLibrariesChanged();
    timer->interval.reset();  // returns its events to the pool for reuse
    timer->interval = std::make_shared<Interval>(globals.event_pool, timer->clock, stream);
    timer->running = true;
    return STEPSCOPE_OK;
  });
}

stepscope_status stepscope_timer_stop(stepscope_timer* timer) {
  if (timer == nullptr) return STEPSCOPE_ERROR_ARGUMENT;
  if (!timer->running) return STEPSCOPE_ERROR_NOT_STARTED;
  timer->running = false;
  return api::CallWithStatus([&] {
    GetProcessGlobals().gpu_runtime.LoadIfLibrariesChanged();
    timer->interval->Stop();
    auto* const collector = stepscope::runtime::GetRunningCollector();
    if (collector != nullptr && timer->histogram != nullptr) {
      collector->timer_queue().Add(timer->interval, *timer->histogram);
    }
    return STEPSCOPE_OK;
  });
}

stepscope_status stepscope_timer_elapsed(stepscope_timer* timer, int wait, double* seconds) {
  if (timer == nullptr || seconds == nullptr) return STEPSCOPE_ERROR_ARGUMENT;
  if (const stepscope_status status = api::CheckCompletion(*timer, wait != 0)) return status;
  const std::optional<stepscope::Duration> elapsed = timer->interval->GetElapsedTime();
  if (!elapsed) return STEPSCOPE_ERROR_GPU;
  *seconds = stepscope::ToSeconds(*elapsed);
  return STEPSCOPE_OK;
}

stepscope_status stepscope_timer_times(stepscope_timer* timer, int wait, int64_t* start_unix_ns,
                                       int64_t* stop_unix_ns) {
  if (timer == nullptr || timer->clock != TimerClock::kWall || start_unix_ns == nullptr ||
      stop_unix_ns == nullptr) {
    return STEPSCOPE_ERROR_ARGUMENT;
  }
  if (const stepscope_status status = api::CheckCompletion(*timer, wait != 0)) return status;
  const stepscope::Duration unix_offset = stepscope::GetUnixOffset();
  *start_unix_ns = stepscope::ToNanoseconds(timer->interval->start_time() + unix_offset);
  *stop_unix_ns = stepscope::ToNanoseconds(timer->interval->stop_time() + unix_offset);
  return STEPSCOPE_OK;
}
