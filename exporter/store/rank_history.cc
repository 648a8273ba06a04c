#include "exporter/store/rank_history.h"

#include <algorithm>

#include "common/model/normalize.h"

namespace stepscope::store {
namespace {

std::vector<Series> SumCounters(std::initializer_list<const std::vector<Series>*> series_lists) {
  Snapshot sum;
  for (const std::vector<Series>* all_series : series_lists) AddCounters(*all_series, sum);
  if (sum.series.size() > kMaxSeriesPerSnapshot) sum.series.resize(kMaxSeriesPerSnapshot);
  return std::move(sum.series);
}

RankHistory GetHistory(const Process& process) {
  return process.history ? *process.history
                         : RankHistory{process.file, process.snapshot.started_unix_ns};
}

}  // namespace

double GetStepCount(const std::vector<Series>& all_series) {
  const auto steps = std::ranges::find(all_series, Metric::kSteps, &Series::metric);
  return steps != all_series.end() ? steps->value : 0;
}

std::shared_ptr<const RankHistory> ExtendHistory(const Process& predecessor,
                                                 const Process& successor, bool continue_counters) {
  const RankHistory earlier = GetHistory(predecessor);
  RankHistory history = GetHistory(successor);
  const std::string& run_id = successor.snapshot.run_id;
  if (!run_id.empty() && run_id == predecessor.snapshot.run_id) {
    history.first_file = earlier.first_file;
    history.started_unix_ns = earlier.started_unix_ns;
    history.restart_count += earlier.restart_count + 1;
    history.follows_earlier_run = earlier.follows_earlier_run;
    history.run_totals =
        SumCounters({&history.run_totals, &earlier.run_totals, &predecessor.snapshot.series});
  } else {
    history.follows_earlier_run = true;
  }
  history.scrape_offsets.clear();
  if (continue_counters) {
    history.scrape_offsets = SumCounters({&earlier.scrape_offsets, &predecessor.snapshot.series});
    // The rules compare these between ranks, so they must restart on every rank.
    std::erase_if(history.scrape_offsets,
                  [](const Series& series) { return series.metric == Metric::kCollectives; });
  }
  return std::make_shared<const RankHistory>(std::move(history));
}

void AddCounters(const std::vector<Series>& earlier_series, Snapshot& snapshot) {
  if (earlier_series.empty()) return;
  for (const Series& series : earlier_series) {
    if (GetMetricInfo(series.metric).type != MetricType::kGauge) snapshot.series.push_back(series);
  }
  NormalizeSnapshot(snapshot);
}

void ApplyScrapeOffsets(Process& process) {
  if (process.history) AddCounters(process.history->scrape_offsets, process.snapshot);
}

void ApplyRunTotals(Process& process) {
  if (!process.history) return;
  AddCounters(process.history->run_totals, process.snapshot);
  process.snapshot.started_unix_ns = process.history->started_unix_ns;
}

}  // namespace stepscope::store
