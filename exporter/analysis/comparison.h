#pragma once

#include "exporter/analysis/report.h"

namespace stepscope::analysis {

// Sets `report.comparison`, and prepends a slower_op finding if an op exceeds its thresholds.
void CompareWithBaseline(const JobReport& baseline, JobReport& report);

}  // namespace stepscope::analysis
