#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>

#include "common/base/leveled_log.h"
#include "common/ipc/directory.h"
#include "exporter/cli/child_process.h"
#include "exporter/cli/commands.h"
#include "exporter/cli/library_path.h"
#include "exporter/cli/run_report.h"
#include "exporter/cli/signal_forwarder.h"
#include "exporter/server/exporter_server.h"
#include "exporter/store/run_directory.h"

namespace stepscope::cli {
namespace {

namespace fs = std::filesystem;

// Threads count against the RLIMIT_NPROC and the cgroup's pids.max that `run` shares with the job.
constexpr int kRunWorkerCount = 4;

// A tool that the user has already injected takes precedence.
void InjectLibrary() try {
  const fs::path library = FindLibrary();
  for (const std::string env_var : {kCudaInjectionEnvVar, kNvtxInjectionEnvVar}) {
    const char* other = getenv(env_var.c_str());
    if (other == nullptr || *other == '\0' || fs::path(other).filename() == library.filename()) {
      setenv(env_var.c_str(), library.c_str(), 1);
    } else {
      LogMessage(LogLevel::kWarn,
                 env_var + " already names another tool (" + other +
                     "), which takes precedence; some or all metrics will be missing");
    }
  }
} catch (const std::exception& error) {
  LogMessage(LogLevel::kWarn, std::string(error.what()) + "; the job runs without instrumentation");
}

// Returns the job's wait status.
int SuperviseJob(const server::ServeOptions& options, const std::string& report_file,
                 const std::vector<std::string>& command) {
  const auto signals = server::SignalWaiter::BlockAllSignals();
  SignalMonitor monitor(command);
  const RunReport report(report_file);
  const store::RunDirectory directory(options.directory);
  server::ExporterServer exporter(options, directory.path(), server::ExporterRole::kRun);
  setenv(ipc::kRunIdEnvVar, ipc::GenerateRandomName().c_str(), 1);
  setenv(ipc::kDirectoryEnvVar, directory.path().c_str(), 1);
  InjectLibrary();

  ChildProcess child(command, signals);
  SignalForwarder forwarder(signals, monitor, child);
  try {
    exporter.StartListening(kRunWorkerCount);
  } catch (const std::exception& error) {
    LogMessage(LogLevel::kWarn, std::string(error.what()) +
                                    "; the job runs, but its metrics are not served "
                                    "(choose another port with --web.listen-address)");
  }
  child.StartCommand();

  std::optional<int> status;
  while (!(status = child.ReapChildren())) {
    forwarder.ProcessSignals();
    exporter.RunMaintenanceIfDue();
  }
  forwarder.DiscardDuplicates();
  try {
    report.WriteReport(exporter.ReadRunTotals());
  } catch (const std::exception& error) {
    LogMessage(LogLevel::kError, error.what());  // the exit status remains the job's
  }
  // After Ctrl-C, exit without waiting for a scrape.
  if (!forwarder.received_sigint()) exporter.ServeFinalScrape(signals);
  return *status;
}

}  // namespace

int ExecuteRun(const server::ServeOptions& options, const std::string& report_file,
               const std::vector<std::string>& command) {
  const int status = SuperviseJob(options, report_file, command);
  if (WIFSIGNALED(status)) server::ExitWithSignal(WTERMSIG(status));
  return WEXITSTATUS(status);
}

}  // namespace stepscope::cli
