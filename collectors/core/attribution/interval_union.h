#pragma once

#include <array>
#include <map>
#include <span>

#include "collectors/core/types/busy_seconds.h"
#include "collectors/core/types/gpu_record.h"

namespace stepscope::attribution {

// Computes the union of GPU records' intervals across streams. Communication is exposed while no
// compute kernel runs, and a copy or memset while no kernel runs. No instant is counted twice
// across calls. Background thread only.
class IntervalUnion {
 public:
  // Until `previous_work_end` the GPU ran earlier work, so no copy or communication is exposed.
  BusyByDevice MeasureBusyTime(std::span<const GpuRecord> records, TimePoint previous_work_end);

 private:
  // By device, the end of three unions: compute; plus communication; plus copies.
  std::map<uint8_t, std::array<TimePoint, 3>> covered_until_;
};

}  // namespace stepscope::attribution
