#include "collectors/core/estimation/gpu_time_accumulator.h"

#include <algorithm>
#include <ranges>

#include "common/model/label_values.h"

namespace stepscope::estimation {

void GpuTimeAccumulator::AddBusyTime(const BusyByDevice& busy) {
  MergeBusySeconds(busy, 1, pending_busy_);
  // An amount is negative if new compute overlaps time that was previously measured as exposed.
  for (auto& [device, pending] : pending_busy_) {
    for (double& seconds : pending) seconds = std::max(seconds, 0.0);
  }
}

void GpuTimeAccumulator::DistributeWallTime(double wall_seconds, double unobserved_seconds,
                                            SeriesMap& output) {
  for (auto& [device, pending] : pending_busy_) {
    const auto add_seconds = [&](size_t state, double seconds) {
      output[{Metric::kGpuTime, device, static_cast<uint8_t>(state)}].Increase(seconds);
    };
    const double busy = std::min(SumBusySeconds(pending), wall_seconds);
    const double fraction = busy > 0 ? busy / SumBusySeconds(pending) : 0;
    for (size_t state = 0; state < pending.size(); ++state) {
      add_seconds(state, pending[state] * fraction);
      pending[state] *= 1 - fraction;
    }
    const double unobserved = std::clamp(unobserved_seconds, 0.0, wall_seconds - busy);
    add_seconds(ToIndex(GpuState::kUnobserved), unobserved);
    add_seconds(ToIndex(GpuState::kIdle), wall_seconds - busy - unobserved);
  }
}

void GpuTimeAccumulator::DiscardPending() {
  for (auto& [device, pending] : pending_busy_) pending = {};
}

std::vector<uint8_t> GpuTimeAccumulator::ListDevices() const {
  const auto devices = std::views::keys(pending_busy_);
  return {devices.begin(), devices.end()};
}

}  // namespace stepscope::estimation
