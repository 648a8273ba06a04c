// Carries a rank's counters and histograms across the restarts of its process.
#pragma once

#include <memory>

#include "common/model/process.h"

namespace stepscope::store {

double GetStepCount(const std::vector<Series>& all_series);

// Returns the history of `successor` after it has taken the label of the exited `predecessor`. With
// `continue_counters`, scrapes continue from the predecessor's values instead of restarting at 0.
std::shared_ptr<const RankHistory> ExtendHistory(const Process& predecessor,
                                                 const Process& successor, bool continue_counters);

// Adds the counters and histograms of `earlier_series` to `snapshot`, and normalizes it.
void AddCounters(const std::vector<Series>& earlier_series, Snapshot& snapshot);

// Each changes the snapshot of `process`: to the values that a scrape exports, or to the rank's
// totals for the run.
void ApplyScrapeOffsets(Process& process);
void ApplyRunTotals(Process& process);

}  // namespace stepscope::store
