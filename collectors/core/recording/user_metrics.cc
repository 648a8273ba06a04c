#include "collectors/core/recording/user_metrics.h"

#include <algorithm>

#include "common/model/histogram_buckets.h"

namespace stepscope::recording {

template <typename Mutation>
void UserMetric::UpdateValue(Mutation mutation) {
  const MutexLock lock(mutex_);
  mutation(value_ ? *value_ : value_.emplace());
}

void UserMetric::Increase(double amount) {
  UpdateValue([&](Distribution& distribution) { distribution.Increase(amount); });
}

void UserMetric::Set(double value) {
  UpdateValue([&](Distribution& distribution) { (distribution = {}).Increase(value); });
}

void UserMetric::Observe(double value) {
  UpdateValue([&](Distribution& distribution) {
    distribution.Observe(value);
    if (bounds_ == nullptr) return;
    for (auto bound = std::ranges::lower_bound(*bounds_, value); bound != bounds_->begin();) {
      if (GetBucketIndex(*--bound) != GetBucketIndex(value)) break;
      if (excess_count_by_bound_.size() < kMaxBoundExcesses ||
          excess_count_by_bound_.contains(*bound)) {
        ++excess_count_by_bound_[*bound];
      }
    }
  });
}

UserMetric* UserMetrics::FindOrCreate(Metric metric, std::string_view name) {
  name = name.substr(0, NameTable::kMaxNameBytes);
  const MutexLock lock(mutex_);
  auto& by_name = metrics_[metric];
  if (const auto found = by_name.find(name); found != by_name.end()) return &found->second;
  if (by_name.size() == kMaxNames) return nullptr;
  const auto* const bounds =
      metric == Metric::kCustomDistribution ? &distribution_bounds_ : nullptr;
  return &by_name.try_emplace(std::string(name), mutex_, bounds).first->second;
}

void UserMetrics::SetDistributionBounds(std::vector<double> bounds) {
  const MutexLock lock(mutex_);
  distribution_bounds_ = std::move(bounds);
}

std::vector<Series> UserMetrics::ToSeries() {
  std::vector<Series> series;
  const MutexLock lock(mutex_);
  for (const auto& [metric, by_name] : metrics_) {
    for (const auto& [name, user_metric] : by_name) {
      if (!user_metric.value_) continue;
      series.push_back(MakeSeries(metric, {}));
      // A user metric has at most one label, which holds its name.
      for (const std::string_view label : GetMetricInfo(metric).labels) {
        SetLabel(series.back(), label, name);
      }
      user_metric.value_->CopyTo(series.back());
      for (const auto& [bound, count] : user_metric.excess_count_by_bound_) {
        series.back().bound_excesses.push_back({bound, count});
      }
    }
  }
  return series;
}

void UserMetrics::ClearValues() {
  const MutexLock lock(mutex_);
  for (auto& [metric, by_name] : metrics_) {
    for (auto& [name, user_metric] : by_name) {
      user_metric.value_.reset();
      user_metric.excess_count_by_bound_.clear();
    }
  }
}

}  // namespace stepscope::recording
