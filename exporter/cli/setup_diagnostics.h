// Diagnoses the prerequisites of a job: the library, the directory and the driver.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "exporter/analysis/diagnostic.h"

namespace stepscope::cli {

// Returns an environment variable that process `pid` (by default, this process) started with, or an
// empty string if it is not set. Throws std::system_error if the environment cannot be read.
std::string ReadProcessEnv(std::optional<pid_t> pid, const std::string& name);

void CheckInjection(std::optional<pid_t> pid, analysis::Diagnostics& diagnostics);
void CheckDirectory(const std::string& directory, analysis::Diagnostics& diagnostics);
void CheckDriver(analysis::Diagnostics& diagnostics);

}  // namespace stepscope::cli
