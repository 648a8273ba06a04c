// The C++17 interface. stepscope.h has the contracts and the functions that need no wrapper.
#ifndef STEPSCOPE_RAII_H
#define STEPSCOPE_RAII_H

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>

#include "stepscope/stepscope.h"

namespace stepscope {
inline namespace v1 {

// Thrown when a function of the C interface returns an error status.
class Error : public std::runtime_error {
 public:
  explicit Error(stepscope_status status)
      : std::runtime_error(stepscope_status_text(status)), status_(status) {}
  stepscope_status status() const { return status_; }

  static void Check(stepscope_status status) {
    if (status != STEPSCOPE_OK) throw Error(status);
  }

 private:
  stepscope_status status_;
};

// A scoped range. It must be destroyed on the thread that constructed it.
class Range {
 public:
  [[nodiscard]] explicit Range(const char* name) { stepscope_range_push(name); }
  // Marks a step or a phase, timed on `stream`.
  [[nodiscard]] explicit Range(stepscope_role role, void* stream = STEPSCOPE_FRAMEWORK_STREAM,
                               const char* name = nullptr) {
    stepscope_range_push_role(name, role, stream);
  }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() { stepscope_range_pop(); }
};

// A scoped op. It must be destroyed on the thread that constructed it.
class Op {
 public:
  [[nodiscard]] explicit Op(const char* type, const char* instance = nullptr,
                            void* stream = STEPSCOPE_FRAMEWORK_STREAM) {
    stepscope_op_push(type, instance, stream);
  }
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;
  ~Op() { stepscope_range_pop(); }
};

class Gauge {
 public:
  explicit Gauge(const char* name) { Error::Check(stepscope_gauge_register(name, &gauge_)); }
  // Returns false if `value` is not finite. It does not throw, so that a NaN loss is harmless.
  bool Set(double value) const { return stepscope_gauge_set(gauge_, value) == STEPSCOPE_OK; }

 private:
  stepscope_gauge* gauge_ = nullptr;
};

class Histogram {
 public:
  explicit Histogram(const char* name) {
    Error::Check(stepscope_histogram_register(name, &histogram_));
  }
  // Returns false if `value` is outside [0, 2^64].
  bool Observe(double value) const {
    return stepscope_histogram_observe(histogram_, value) == STEPSCOPE_OK;
  }

 private:
  stepscope_histogram* histogram_ = nullptr;
};

// Measures an interval on a stream with GPU events. Only one thread may use it at a time.
class EventTimer {
 public:
  using Duration = std::chrono::duration<double>;

  // Stops the timer when it is destroyed.
  class Running {
   public:
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() { stepscope_timer_stop(timer_); }

   private:
    friend class EventTimer;
    explicit Running(stepscope_timer* timer) : timer_(timer) {}
    stepscope_timer* timer_;
  };

  // If `name` is not null, each interval is also recorded in a histogram.
  explicit EventTimer(const char* name = nullptr) : EventTimer(STEPSCOPE_EVENT_TIMER, name) {}

  void Start(void* stream = nullptr) { Error::Check(stepscope_timer_start(handle(), stream)); }
  void Stop() { Error::Check(stepscope_timer_stop(handle())); }
  [[nodiscard]] Running Scoped(void* stream = nullptr) {
    Start(stream);
    return Running(handle());
  }

  // Blocks until the stream has reached the timer's stop.
  Duration Elapsed() const {
    double seconds = 0;
    Error::Check(stepscope_timer_elapsed(handle(), 1, &seconds));
    return Duration(seconds);
  }
  // Returns std::nullopt if the stream has not reached the timer's stop.
  std::optional<Duration> Poll() const {
    double seconds = 0;
    const stepscope_status status = stepscope_timer_elapsed(handle(), 0, &seconds);
    if (status == STEPSCOPE_NOT_READY) return std::nullopt;
    Error::Check(status);
    return Duration(seconds);
  }

 protected:
  EventTimer(stepscope_timer_kind kind, const char* name) {
    stepscope_timer* timer = nullptr;
    Error::Check(stepscope_timer_create(kind, name, &timer));
    timer_.reset(timer);
  }
  stepscope_timer* handle() const { return timer_.get(); }

 private:
  std::unique_ptr<stepscope_timer, void (*)(stepscope_timer*)> timer_{nullptr,
                                                                      stepscope_timer_destroy};
};

// Measures an interval on a stream with host callbacks that read the wall clock.
class StreamTimer : public EventTimer {
 public:
  using Time = std::chrono::time_point<std::chrono::system_clock, std::chrono::nanoseconds>;
  struct Times {
    Time start;
    Time stop;
  };

  explicit StreamTimer(const char* name = nullptr) : EventTimer(STEPSCOPE_STREAM_TIMER, name) {}

  // Blocks until the stream has reached the timer's stop.
  Times WallTimes() const {
    int64_t start = 0;
    int64_t stop = 0;
    Error::Check(stepscope_timer_times(handle(), 1, &start, &stop));
    return {Time(Time::duration(start)), Time(Time::duration(stop))};
  }
};

}  // namespace v1
}  // namespace stepscope

#endif  // STEPSCOPE_RAII_H
