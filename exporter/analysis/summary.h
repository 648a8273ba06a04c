#pragma once

#include <chrono>

#include "exporter/analysis/report.h"
#include "exporter/store/job.h"

namespace stepscope::analysis {

// A running process publishes every second. One that has not for this long is reported as frozen.
inline constexpr std::chrono::seconds kFrozenTimeout{30};

// Returns the job's measurements and the findings derived from them.
JobReport SummarizeJob(const store::Job& job, std::chrono::system_clock::time_point now =
                                                  std::chrono::system_clock::now());

}  // namespace stepscope::analysis
