// Converts the process's status and the aggregator's totals to the series of one snapshot.
#pragma once

#include "collectors/core/metrics/aggregator.h"
#include "collectors/runtime/process_status.h"

namespace stepscope::runtime {

// For the thread that runs `aggregator`.
Snapshot BuildSnapshot(const ProcessStatus& status, const metrics::Aggregator& aggregator,
                       const NameTable& names);

}  // namespace stepscope::runtime
