#include "collectors/core/metrics/capped_series_store.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace stepscope::metrics {
namespace {

constexpr Duration kHalfLife = 60s;
constexpr double kMinThreshold = 0.0005;
constexpr double kMaxThreshold = 0.05;
constexpr double kMaxEvictedFraction = 0.01;
constexpr size_t kMaxCandidates = 8192;

bool RequiresAdmission(const SeriesKey& key) {
  return key.name != kNoName && key.name != kOtherName;
}

SeriesKey MakeOverflowKey(SeriesKey key) {
  key.name = kOtherName;
  key.variant = 0;
  return key;
}

}  // namespace

void CappedSeriesStore::Add(const SeriesMap& series, double weight, TimePoint now) {
  DecayWeights(now);
  for (const auto& [source_key, distribution] : series) {
    const SeriesKey key = ResolveAlias(source_key);
    if (!RequiresAdmission(key)) continue;
    AdmissionState& admission = admission_states_[key.metric];
    const double seconds = distribution.sum() * weight;
    admission.recent_seconds += seconds;
    if (const auto admitted = admission.admitted.find(key); admitted != admission.admitted.end()) {
      admitted->second += seconds;
    } else {
      admission.candidates[key] += seconds;
      admission.updated_candidates.push_back(key);
    }
  }
  for (auto& [metric, admission] : admission_states_) AdmitSeries(admission);

  for (const auto& [source_key, distribution] : series) {
    const SeriesKey key = ResolveAlias(source_key);
    const bool is_admitted = !RequiresAdmission(key) || series_.contains(key);
    series_[is_admitted ? key : MakeOverflowKey(key)].Add(distribution, weight);
  }
}

void CappedSeriesStore::AddAliases(std::span<const NameAlias> aliases) {
  if (aliases.empty()) return;
  for (const auto& [from, to] : aliases) aliases_[from] = to;
  for (auto& [metric, admission] : admission_states_) {
    for (const auto& [key, seconds] : std::exchange(admission.admitted, {})) {
      const SeriesKey target = ResolveAlias(key);
      if (target != key) MoveSeries(key, target);
      if (RequiresAdmission(target)) admission.admitted[target] += seconds;
    }
    std::erase_if(admission.candidates, [&](const auto& entry) {
      return aliases_.contains(entry.first.name) || admission.admitted.contains(entry.first);
    });
  }
}

void CappedSeriesStore::AddAmortized(SeriesMap series, TimePoint now, Duration duration) {
  amortized_batches_.push_back({std::move(series), now, duration});
}

void CappedSeriesStore::ApplyDueBatches(TimePoint now, bool force) {
  for (AmortizedBatch& batch : amortized_batches_) {
    const double due_fraction =
        force ? 1 : std::min(1.0, ToSeconds(now - batch.start) / ToSeconds(batch.duration));
    if (due_fraction <= batch.applied_fraction) continue;
    Add(batch.series, due_fraction - batch.applied_fraction, now);
    batch.applied_fraction = due_fraction;
  }
  std::erase_if(amortized_batches_,
                [](const AmortizedBatch& batch) { return batch.applied_fraction >= 1; });
}

void CappedSeriesStore::EraseMetric(Metric metric) {
  std::erase_if(series_, [&](const auto& entry) { return entry.first.metric == metric; });
}

void CappedSeriesStore::DecayWeights(TimePoint now) {
  if (now - last_decay_ < kHalfLife) return;
  last_decay_ = now;
  for (auto& [metric, admission] : admission_states_) {
    admission.recent_seconds /= 2;
    for (auto& [key, seconds] : admission.candidates) seconds /= 2;
  }
}

SeriesKey CappedSeriesStore::ResolveAlias(SeriesKey key) const {
  for (auto alias = aliases_.find(key.name); alias != aliases_.end();
       alias = aliases_.find(key.name)) {
    key.name = alias->second;
  }
  return key;
}

void CappedSeriesStore::AdmitSeries(AdmissionState& admission) {
  std::set<std::pair<double, SeriesKey>, std::greater<>> ranking;
  for (const SeriesKey& key : std::exchange(admission.updated_candidates, {})) {
    ranking.emplace(admission.candidates.at(key), key);
  }
  for (const auto& [seconds, key] : ranking) {
    const bool has_slot = admission.admitted.size() < max_series_
                              ? seconds >= GetAdmissionThreshold(admission)
                              : EvictNegligibleSeries(admission, seconds);
    if (!has_slot) break;
    series_.try_emplace(key);
    admission.admitted.insert(admission.candidates.extract(key));
  }
  if (admission.candidates.size() > kMaxCandidates) admission.candidates.clear();
}

double CappedSeriesStore::GetAdmissionThreshold(const AdmissionState& admission) const {
  const bool all_fit = admission.admitted.size() + admission.candidates.size() <= max_series_;
  const double filled = 2.0 * static_cast<double>(admission.admitted.size()) / max_series_ - 1;
  if (all_fit || filled < 0) return 0;
  return admission.recent_seconds * kMinThreshold * std::pow(kMaxThreshold / kMinThreshold, filled);
}

bool CappedSeriesStore::EvictNegligibleSeries(AdmissionState& admission, double candidate_seconds) {
  const auto smallest =
      std::ranges::min_element(admission.admitted, {}, &SecondsBySeries::value_type::second);
  if (smallest->second >= candidate_seconds * kMaxEvictedFraction) return false;
  MoveSeries(smallest->first, MakeOverflowKey(smallest->first));
  admission.admitted.erase(smallest);
  return true;
}

void CappedSeriesStore::MoveSeries(const SeriesKey& source, const SeriesKey& target) {
  if (const auto node = series_.extract(source)) series_[target].Add(node.mapped(), 1);
}

}  // namespace stepscope::metrics
