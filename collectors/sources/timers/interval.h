// One measurement of a timer: a start and a stop on a stream.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "collectors/platform/event_pool.h"

namespace stepscope::timers {

// kDevice measures with timing events, and kWall with stream callbacks that read Now().
enum class TimerClock : uint8_t { kDevice, kWall };

// Why an interval has no duration.
enum class TimerError : uint8_t { kNone, kCaptured, kContextMismatch, kDriverCallFailed };

// One thread constructs and stops it. After Stop(), any thread may call the const methods.
class Interval {
 public:
  // Records the start. A thread without a context launches nothing, so it uses the host clock.
  Interval(platform::EventPool& event_pool, TimerClock clock, void* stream);
  void Stop();

  platform::EventStatus Poll() const;
  TimerError error() const { return error_; }
  // Requires that Poll() has returned kDone.
  std::optional<Duration> GetElapsedTime() const;
  // These also require TimerClock::kWall.
  TimePoint start_time() const { return *start_.time; }
  TimePoint stop_time() const { return *stop_.time; }

 private:
  // Shared with the stream callback, which may outlive the interval.
  using SharedTime = std::shared_ptr<std::atomic<TimePoint>>;
  static constexpr TimePoint kNotReached{};
  static constexpr TimePoint kFailed = TimePoint::min();

  // At most one member is set.
  struct Endpoint {
    platform::Event event;
    SharedTime time;
  };

  TimerError RecordEndpoint(Endpoint& endpoint);
  bool AddCallback(const SharedTime& time) const;

  platform::EventPool& event_pool_;
  const TimerClock clock_;
  void* const stream_;
  void* const context_;
  Endpoint start_;
  Endpoint stop_;
  TimerError error_;
};

}  // namespace stepscope::timers
