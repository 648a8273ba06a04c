#pragma once

#include <algorithm>
#include <cmath>

namespace stepscope::estimation {

// The collector's estimated cost as a fraction of recent wall time. Background thread only.
class OverheadMeter {
 public:
  void AddCost(double seconds) { cost_seconds_ += seconds; }

  void AddWallTime(double seconds) {
    constexpr double kHalfLifeSeconds = 30;
    const double decay = std::exp2(-seconds / kHalfLifeSeconds);
    cost_seconds_ *= decay;
    wall_seconds_ = (wall_seconds_ + seconds) * decay;
  }

  double GetRatio() const {
    return wall_seconds_ > 0 ? std::min(1.0, cost_seconds_ / wall_seconds_) : 0;
  }

 private:
  double cost_seconds_ = 0;
  double wall_seconds_ = 0;
};

}  // namespace stepscope::estimation
