// Diagnoses the state that running jobs publish.
#pragma once

#include "exporter/analysis/diagnostic.h"
#include "exporter/analysis/job_locator.h"

namespace stepscope::analysis {

void CheckJobs(const JobList& job_list, Diagnostics& diagnostics);

}  // namespace stepscope::analysis
