#pragma once

#include <deque>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "collectors/core/types/series_map.h"
#include "common/base/clock.h"

namespace stepscope::metrics {

// A process's cumulative series, with at most `max_series` named series per metric. A series that
// is not admitted is counted under the name "other". Background thread only.
//
// While all of a metric's series fit, each is admitted with its first observation and is exact.
// Once they do not, the slots beyond the first half need a fraction of the metric's recent time
// that rises from 0.05% to 5% as they fill. When no slot is free, a series can replace one whose
// total is at most 1% of its own recent time, such as an op that ran only at startup. That total
// moves to "other", so the limit keeps the resulting jump negligible.
class CappedSeriesStore {
 public:
  void set_max_series(uint32_t max_series) { max_series_ = max_series; }

  void Add(const SeriesMap& series, double weight, TimePoint now);

  // Adds `series` uniformly over the next `duration`, so that a rate over a few very long steps
  // does not depend on when they end.
  void AddAmortized(SeriesMap series, TimePoint now, Duration duration);
  // Adds the amortized amounts that are due at `now`, or all of them if `force`.
  void ApplyDueBatches(TimePoint now, bool force);

  // Merges the past and future series of each alias's `from` into those of its `to`.
  void AddAliases(std::span<const NameAlias> aliases);

  void EraseMetric(Metric metric);
  const SeriesMap& series() const { return series_; }

 private:
  using SecondsBySeries = std::unordered_map<SeriesKey, double, SeriesKeyHash>;
  struct AdmissionState {
    double recent_seconds = 0;
    SecondsBySeries admitted;    // total time, including the recent time before admission
    SecondsBySeries candidates;  // recent time
    std::vector<SeriesKey> updated_candidates;  // in the current call of Add
  };
  struct AmortizedBatch {
    SeriesMap series;
    TimePoint start;
    Duration duration;
    double applied_fraction = 0;
  };

  SeriesKey ResolveAlias(SeriesKey key) const;
  void DecayWeights(TimePoint now);
  void AdmitSeries(AdmissionState& admission);
  double GetAdmissionThreshold(const AdmissionState& admission) const;
  // Returns whether it freed a slot for a candidate with `candidate_seconds` of recent time.
  bool EvictNegligibleSeries(AdmissionState& admission, double candidate_seconds);
  void MoveSeries(const SeriesKey& source, const SeriesKey& target);

  uint32_t max_series_ = 1;
  SeriesMap series_;
  std::unordered_map<NameId, NameId> aliases_;
  std::map<Metric, AdmissionState> admission_states_;
  TimePoint last_decay_;
  std::deque<AmortizedBatch> amortized_batches_;
};

}  // namespace stepscope::metrics
