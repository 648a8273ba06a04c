// Arithmetic on the series of a snapshot.
#pragma once

#include "common/model/snapshot.h"

namespace stepscope::inline model {

// Adds the counter or histogram `source` to `target`. A gauge keeps the greater value.
void MergeSeries(const Series& source, Series& target);

// Makes every label valid UTF-8, sorts the series by metric and labels, and merges duplicates.
void NormalizeSnapshot(Snapshot& snapshot);

// Returns `current` with the counters and histograms of `earlier` subtracted, or unchanged if the
// process has restarted in between. Both snapshots must be normalized.
Snapshot SubtractSnapshot(const Snapshot& current, const Snapshot& earlier);

}  // namespace stepscope::inline model
