#pragma once

#include <vector>

#include "exporter/analysis/report.h"

namespace stepscope::analysis {

// Returns the job's bottlenecks: specific causes in descending order of cost, followed by
// unexplained GPU idle time.
std::vector<Finding> DetectFindings(const JobReport& report);

// Returns whether any rank has enough GPU time for an empty list of findings to be meaningful.
bool CanDiagnose(const JobReport& report);

}  // namespace stepscope::analysis
