#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <numeric>

namespace stepscope::inline types {

// Seconds of compute, exposed communication and exposed copies, indexed by GpuState.
using BusySeconds = std::array<double, 3>;
using BusyByDevice = std::map<uint8_t, BusySeconds>;

inline double SumBusySeconds(const BusySeconds& busy) {
  return std::accumulate(busy.begin(), busy.end(), 0.0);
}

// Adds `source` times `weight` to `target`.
inline void MergeBusySeconds(const BusyByDevice& source, double weight, BusyByDevice& target) {
  for (const auto& [device, busy] : source) {
    BusySeconds& sum = target[device];
    for (size_t state = 0; state < busy.size(); ++state) sum[state] += busy[state] * weight;
  }
}

// Returns the largest total of any one device.
inline double GetMaxBusySeconds(const BusyByDevice& busy) {
  double max_seconds = 0;
  for (const auto& [device, seconds] : busy) {
    max_seconds = std::max(max_seconds, SumBusySeconds(seconds));
  }
  return max_seconds;
}

}  // namespace stepscope::inline types
