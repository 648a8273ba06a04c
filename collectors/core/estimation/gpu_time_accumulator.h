#pragma once

#include <vector>

#include "collectors/core/types/busy_seconds.h"
#include "collectors/core/types/series_map.h"

namespace stepscope::estimation {

// Distributes wall time among the GPU states, so that they sum to the wall time on every device
// seen so far. Background thread only.
class GpuTimeAccumulator {
 public:
  // Adds pending busy time, which subsequent calls of DistributeWallTime consume.
  void AddBusyTime(const BusyByDevice& busy);
  // Adds `wall_seconds` per device to `output`: first the pending busy time, then at most
  // `unobserved_seconds` as unobserved, and the remainder as idle.
  void DistributeWallTime(double wall_seconds, double unobserved_seconds, SeriesMap& output);
  // Call it when the pending busy time is known to lie within the wall time already distributed.
  void DiscardPending();

  std::vector<uint8_t> ListDevices() const;

 private:
  BusyByDevice pending_busy_;
};

}  // namespace stepscope::estimation
