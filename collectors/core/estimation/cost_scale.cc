#include "collectors/core/estimation/cost_scale.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace stepscope::estimation {
namespace {

constexpr size_t kMinWindowCount = 7;
constexpr size_t kMaxWindowCount = 31;
// These bound the effect of a wrong measurement on the job and on the estimates.
constexpr double kMinScale = 0.5;
constexpr double kMaxScale = 16;

}  // namespace

// Selects the value nearest to 1 in the 99% confidence interval of the ratios' median. The interval
// uses order statistics, which tolerate outliers: a window may contain an evaluation or a host
// pause.
void CostScale::AddSample(double measured_seconds, double predicted_seconds) {
  ratios_.push_back(measured_seconds / predicted_seconds);
  if (ratios_.size() > kMaxWindowCount) ratios_.pop_front();
  if (ratios_.size() < kMinWindowCount) return;

  std::vector<double> sorted(ratios_.begin(), ratios_.end());
  std::ranges::sort(sorted);
  const auto count = static_cast<double>(sorted.size());
  const auto tail_count = static_cast<size_t>(count / 2 - 1.3 * std::sqrt(count));
  const double scale = std::clamp(1.0, sorted[tail_count], sorted.rbegin()[tail_count]);
  // Tracing never accelerates work, so a negative cost means that different work was compared.
  value_ = scale < 0 ? 1 : std::clamp(scale, kMinScale, kMaxScale);
}

}  // namespace stepscope::estimation
