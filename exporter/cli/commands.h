// The commands of the stepscope program, each defined in the file of its name. Each returns its
// exit status, or throws an exception with a user-facing message.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "exporter/analysis/job_locator.h"
#include "exporter/server/server_options.h"

namespace stepscope::cli {

struct ReportOptions {
  std::string format = "text";
  std::string saved_file;  // if set, read instead of a live job
  std::string baseline_file;
  size_t max_rows = 15;
};

struct TraceOptions {
  uint32_t steps = 5;
  std::optional<std::chrono::milliseconds> duration;  // if set, overrides `steps`
  std::chrono::milliseconds timeout = std::chrono::minutes(5);
  std::string file = "trace.json";
};

inline constexpr const char* kNoJobMessage =
    "no training process was seen; run `stepscope doctor` for the cause";

int ExecuteServe(const server::ServeOptions& options);

// Only invalid settings prevent the job from starting. `report_file` may be empty.
int ExecuteRun(const server::ServeOptions& options, const std::string& report_file,
               const std::vector<std::string>& command);

int ExecuteReport(const analysis::JobLocator& locator, const ReportOptions& options);

int ExecuteTop(const analysis::JobLocator& locator);

// Returns 1 if the trace is incomplete.
int ExecuteTrace(const analysis::JobLocator& locator, const TraceOptions& options);

// Returns 1 if it found a problem.
int ExecuteDoctor(analysis::JobLocator locator, std::optional<pid_t> pid);

int ExecuteCheckConfig(const std::string& file);

int ExecuteInstallLibrary(const std::string& directory);

}  // namespace stepscope::cli
