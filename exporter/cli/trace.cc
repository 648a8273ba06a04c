#include <algorithm>
#include <filesystem>
#include <format>
#include <fstream>
#include <iostream>
#include <ranges>

#include "common/base/leveled_log.h"
#include "common/ipc/file_lock.h"
#include "exporter/cli/commands.h"
#include "exporter/server/signal_waiter.h"
#include "exporter/trace/chrome_format.h"
#include "exporter/trace/trace_request_file.h"

namespace stepscope::cli {
namespace {

using SystemClock = std::chrono::system_clock;
using TraceResponses = std::vector<const ipc::SpoolReader*>;

// Collectors poll for a request once per second.
constexpr auto kLeadTime = std::chrono::milliseconds(1500);
constexpr auto kResponseTimeout = std::chrono::seconds(10);
constexpr auto kResponsePollInterval = std::chrono::milliseconds(200);

struct TraceTarget {
  std::string directory;
  std::string job_name;
  std::vector<std::string> segment_files;
  bool has_steps = false;

  // `run` removes its directory when the job exits, which is not an error here.
  size_t CountRunningProcesses() const {
    return std::ranges::count_if(segment_files, [&](const std::string& file) {
      UniqueFd fd;
      return ipc::OpenUntrusted(directory + "/" + file, fd) == ipc::ReadStatus::kOk &&
             ipc::IsFileLocked(fd.get());
    });
  }
};

// Keeps none of the series, which take megabytes for a large job.
TraceTarget MakeTarget(const std::string& directory, const store::Job& job) {
  TraceTarget target{directory, job.name};
  for (const Process& process : job.processes) {
    target.segment_files.push_back(process.file);
    target.has_steps |=
        std::ranges::contains(process.snapshot.series, Metric::kSteps, &Series::metric);
  }
  return target;
}

TraceTarget FindTarget(const analysis::JobLocator& locator) {
  std::vector<TraceTarget> targets;
  std::string names;
  for (const std::string& directory : analysis::ListDirectories(locator)) {
    for (const store::Job& job :
         analysis::ReadJobs({.directory = directory, .job = locator.job}).jobs) {
      if (std::ranges::none_of(job.processes, &Process::alive)) continue;
      names += (names.empty() ? "" : ", ") + job.name + " in " + directory;
      targets.push_back(MakeTarget(directory, job));
    }
  }
  if (targets.empty()) {
    throw std::runtime_error("no job is running; run `stepscope doctor` for the cause");
  }
  if (targets.size() > 1) throw std::runtime_error("choose a job with --job or --dir: " + names);
  return std::move(targets.front());
}

int64_t ToUnixNanoseconds(SystemClock::time_point time) {
  return std::chrono::nanoseconds(time.time_since_epoch()).count();
}

// Returns when every process has finished, exited or timed out, or when a signal arrives.
TraceResponses WaitForResponses(trace::TraceRequestFile& request, const TraceTarget& target,
                                uint32_t steps, SystemClock::time_point deadline,
                                const server::SignalWaiter& signals) {
  const SystemClock::time_point response_deadline = SystemClock::now() + kResponseTimeout;
  uint32_t logged_step_count = 0;
  for (;;) {
    const bool interrupted = signals.WaitForSignal(kResponsePollInterval).has_value();
    const size_t running_count = target.CountRunningProcesses();
    TraceResponses responses = request.ReadResponses();
    const bool all_responded =
        responses.size() >= running_count || SystemClock::now() > response_deadline;
    const bool all_finished = std::ranges::none_of(responses, [](const ipc::SpoolReader* spool) {
      return spool->status().end == TraceEnd::kInProgress;
    });
    if (interrupted || running_count == 0 || (all_responded && all_finished) ||
        SystemClock::now() > deadline + kResponseTimeout) {
      return responses;
    }
    if (responses.empty() || steps == 0) continue;
    const uint32_t step_count =
        std::ranges::min(responses | std::views::transform([](const ipc::SpoolReader* spool) {
                           return spool->status().steps;
                         }));
    if (std::exchange(logged_step_count, step_count) < step_count) {
      LogMessage(LogLevel::kInfo, std::format("step {} of {}", step_count, steps));
    }
  }
}

std::vector<std::string> CollectWarnings(const TraceResponses& responses, size_t process_count,
                                         bool by_steps, uint64_t max_spool_bytes) {
  std::vector<std::string> warnings;
  if (responses.size() < process_count) {
    warnings.push_back(
        std::format("only {} of {} processes responded", responses.size(), process_count));
  }
  for (const ipc::SpoolReader* spool : responses) {
    const TraceChunk& response = spool->status();
    const std::string rank = "rank " + GetRankOrZero(response.rank);
    const auto add_truncation = [&](std::string_view cause) {
      warnings.push_back(
          std::format("{}: trace truncated after {} steps: {}", rank, response.steps, cause));
    };
    if (response.end == TraceEnd::kInProgress) {
      add_truncation("it was still in progress when the command stopped waiting");
    }
    if (response.end == TraceEnd::kTooLarge) {
      add_truncation(std::format("the spool file reached its limit of {} bytes", max_spool_bytes));
    }
    if (response.end == TraceEnd::kTimedOut && by_steps) add_truncation("--timeout expired");
    if (response.end == TraceEnd::kJobEnded) add_truncation("the process exited");
    if (response.has_gaps) {
      warnings.push_back(rank + " has gaps; run `stepscope doctor` for possible causes");
    }
  }
  return warnings;
}

void SaveTrace(const TraceResponses& responses, const std::vector<std::string>& warnings,
               const std::string& path) {
  std::ofstream file;
  if (path != "-") file.open(path);
  std::ostream& out = path == "-" ? std::cout : file;
  trace::WriteChromeTrace(responses, warnings, out);
  if (!out.flush()) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

// Checks `path` before the capture, without modifying an existing file.
void CheckWritable(const std::string& path) {
  if (path == "-") return;
  const bool existed = std::filesystem::exists(path);
  if (!std::ofstream(path, std::ios::app)) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
  if (!existed) std::filesystem::remove(path);
}

}  // namespace

int ExecuteTrace(const analysis::JobLocator& locator, const TraceOptions& options) {
  const TraceTarget target = FindTarget(locator);
  const uint32_t steps = options.duration ? 0 : options.steps;
  if (steps != 0 && !target.has_steps) {
    throw std::runtime_error(target.job_name + " shows no steps; capture it with --duration 1s");
  }
  CheckWritable(options.file);

  const server::SignalWaiter signals{SIGINT, SIGTERM, SIGHUP};
  const SystemClock::time_point start = SystemClock::now() + kLeadTime;
  const SystemClock::time_point deadline = start + options.duration.value_or(options.timeout);
  const size_t process_count = std::max<size_t>(target.CountRunningProcesses(), 1);
  trace::TraceRequestFile request(target.directory,
                                  {.training_job = target.job_name,
                                   .start_unix_ns = ToUnixNanoseconds(start),
                                   .deadline_unix_ns = ToUnixNanoseconds(deadline),
                                   .steps = steps},
                                  process_count);
  LogMessage(LogLevel::kInfo, "capturing " + target.job_name + "; Ctrl-C saves the partial trace");
  const TraceResponses responses = WaitForResponses(request, target, steps, deadline, signals);

  const std::vector<std::string> warnings =
      CollectWarnings(responses, process_count, steps != 0, request.max_spool_bytes());
  for (const std::string& warning : warnings) LogMessage(LogLevel::kWarn, warning);
  if (std::ranges::all_of(
          responses, [](const ipc::SpoolReader* spool) { return spool->slice_count() == 0; })) {
    throw std::runtime_error("nothing was captured");
  }
  SaveTrace(responses, warnings, options.file);
  LogMessage(LogLevel::kInfo,
             "wrote " + options.file + "; open it in Perfetto or chrome://tracing");
  return warnings.empty() ? 0 : 1;
}

}  // namespace stepscope::cli
