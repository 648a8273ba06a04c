#pragma once

#include <chrono>
#include <ctime>

namespace stepscope::inline base {

using Duration = std::chrono::nanoseconds;

// Makes literals such as `10ms` available throughout the project's namespace.
using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

inline Duration ReadClock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

// The collector's only clock, which CUPTI also uses. It is monotonic, and equals Unix time at its
// first reading. A default-constructed time point means "not set".
struct Clock {
  // NOLINTBEGIN(readability-identifier-naming): names required of a standard clock
  using duration = Duration;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<Clock>;
  static constexpr bool is_steady = true;

  static time_point now() {
    static const Duration offset = ReadClock(CLOCK_REALTIME) - ReadClock(CLOCK_MONOTONIC);
    return time_point(offset + ReadClock(CLOCK_MONOTONIC));
  }
  // NOLINTEND(readability-identifier-naming)
};

using TimePoint = Clock::time_point;

inline constexpr TimePoint kNever = TimePoint::max();

inline TimePoint Now() { return Clock::now(); }

constexpr double ToSeconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

// Truncates `seconds` to whole nanoseconds.
constexpr Duration FromSeconds(double seconds) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

// Conversions to and from nanoseconds since Clock's epoch, for C interfaces and file formats.
constexpr Clock::rep ToNanoseconds(TimePoint time) { return time.time_since_epoch().count(); }
constexpr TimePoint FromNanoseconds(Clock::rep nanoseconds) {
  return TimePoint(Duration(nanoseconds));
}

// Returns the offset that converts a TimePoint to Unix time. It changes when the system clock is
// set, because Clock does not follow such steps.
inline Duration GetUnixOffset() { return ReadClock(CLOCK_REALTIME) - Now().time_since_epoch(); }

}  // namespace stepscope::inline base
