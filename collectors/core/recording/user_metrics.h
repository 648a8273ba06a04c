// The counters, gauges and histograms that a job records through the API.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "collectors/core/types/series_map.h"
#include "common/base/mutex.h"

namespace stepscope::recording {

// One series, which is exported only after its first update. Thread-safe, through the mutex of the
// UserMetrics that owns it.
class UserMetric {
 public:
  // Observe also counts the BoundExcess of each of `bounds`, unless it is null. `mutex` guards it.
  UserMetric(Mutex& mutex, const std::vector<double>* bounds) : mutex_(mutex), bounds_(bounds) {}

  void Increase(double amount);
  void Set(double value);
  void Observe(double value);

 private:
  friend class UserMetrics;
  template <typename Mutation>
  void UpdateValue(Mutation mutation);

  Mutex& mutex_;
  const std::vector<double>* const bounds_;
  // Guarded by `mutex_`. They have no annotation because the analysis cannot resolve the alias.
  std::optional<Distribution> value_;
  std::map<double, uint64_t> excess_count_by_bound_;
};

// Metrics are never removed, so pointers to them stay valid. Thread-safe. Its mutex is a leaf lock.
class UserMetrics {
 public:
  static constexpr size_t kMaxNames = 256;

  // Returns null if `name` is new and `metric` already has kMaxNames names.
  UserMetric* FindOrCreate(Metric metric, std::string_view name);
  UserMetric& samples() { return samples_; }
  UserMetric& tokens() { return tokens_; }
  // The overflow series for timers beyond kMaxNames.
  UserMetric& other_timers() { return other_timers_; }

  // Makes the classic buckets of custom distributions exact at the ascending `bounds`.
  void SetDistributionBounds(std::vector<double> bounds);

  std::vector<Series> ToSeries();
  // For a forked child, whose metrics start without values.
  void ClearValues();

  // The fork handlers hold it across fork().
  Mutex& mutex() { return mutex_; }

 private:
  Mutex mutex_;
  std::vector<double> distribution_bounds_ STEPSCOPE_GUARDED_BY(mutex_);
  std::map<Metric, std::map<std::string, UserMetric, std::less<>>> metrics_
      STEPSCOPE_GUARDED_BY(mutex_);
  UserMetric& samples_ = *FindOrCreate(Metric::kSamples, "");
  UserMetric& tokens_ = *FindOrCreate(Metric::kTokens, "");
  UserMetric& other_timers_ = *FindOrCreate(Metric::kTimerDuration, "other");
};

}  // namespace stepscope::recording
