#pragma once

#include <algorithm>
#include <cstdint>

#include "common/base/clock.h"

namespace stepscope::recording {

// A replacement for Now() at less than half the cost, for use by a single thread. For a few
// microseconds after a call of Now(), it extrapolates from the CPU's timestamp counter. That limit
// also bounds the error if the counters of two cores disagree.
class ThreadClock {
 public:
  // The results are strictly increasing.
  TimePoint Read() {
    const uint64_t elapsed_ticks = __builtin_ia32_rdtsc() - anchor_.ticks;
    const TimePoint time =
        elapsed_ticks < max_extrapolation_ticks_
            ? anchor_.time + Duration((elapsed_ticks * nanos_per_tick_) >> kFractionBits)
            : UpdateAnchor();
    return last_time_ = std::max(last_time_ + 1ns, time);
  }

 private:
  static constexpr uint64_t kMaxExtrapolationTicks = 1 << 14;
  static constexpr uint64_t kMaxReadTicks = 1 << 9;
  static constexpr Duration kMinCalibrationInterval = 10ms;
  static constexpr int kFractionBits = 24;

  struct Sample {
    uint64_t ticks = 0;
    TimePoint time;
  };

  [[gnu::noinline]] TimePoint UpdateAnchor() {
    const uint64_t start_ticks = __builtin_ia32_rdtsc();
    const TimePoint time = Now();
    const uint64_t read_ticks = __builtin_ia32_rdtsc() - start_ticks;
    max_extrapolation_ticks_ = 0;
    // The thread was interrupted, so the tick that corresponds to `time` is unknown.
    if (read_ticks > kMaxReadTicks) return time;
    anchor_ = {start_ticks + read_ticks / 2, time};
    if (time - calibration_start_.time >= kMinCalibrationInterval) {
      const double nanos_per_tick = static_cast<double>((time - calibration_start_.time).count()) /
                                    static_cast<double>(anchor_.ticks - calibration_start_.ticks);
      const bool valid = calibration_start_.time != TimePoint{} && nanos_per_tick < 2;
      nanos_per_tick_ = valid ? static_cast<uint64_t>(nanos_per_tick * (1 << kFractionBits)) : 0;
      calibration_start_ = anchor_;
    }
    if (nanos_per_tick_ != 0) max_extrapolation_ticks_ = kMaxExtrapolationTicks;
    return time;
  }

  Sample anchor_;
  Sample calibration_start_;
  uint64_t max_extrapolation_ticks_ = 0;
  uint64_t nanos_per_tick_ = 0;  // fixed point, with kFractionBits
  TimePoint last_time_;
};

}  // namespace stepscope::recording
