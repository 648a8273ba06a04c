// Saves and loads reports as JSON.
#pragma once

#include <string>
#include <vector>

#include "exporter/analysis/report.h"

namespace stepscope::analysis {

// The output is ASCII, so that a name cannot contain terminal control sequences.
std::string SerializeReport(const std::vector<JobReport>& jobs);

// Throws std::runtime_error, with the path and the cause.
std::vector<JobReport> LoadReport(const std::string& path);

}  // namespace stepscope::analysis
