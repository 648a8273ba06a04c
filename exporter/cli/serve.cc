#include <system_error>

#include "common/ipc/directory.h"
#include "exporter/cli/commands.h"
#include "exporter/server/exporter_server.h"

namespace stepscope::cli {
namespace {

constexpr int kServeWorkerCount = 16;

}  // namespace

int ExecuteServe(const server::ServeOptions& options) {
  const server::SignalWaiter signals({SIGHUP, SIGINT, SIGTERM});
  const std::string directory =
      options.directory.empty() ? ipc::GetDefaultDirectory() : options.directory;
  if (const std::error_code error = ipc::PrepareDirectory(directory)) {
    throw std::system_error(error, "cannot use the directory " + directory);
  }
  server::ExporterServer exporter(options, directory, server::ExporterRole::kServe);
  exporter.StartListening(kServeWorkerCount);
  int signal = 0;
  while ((signal = exporter.ServeUntilSignal(signals).si_signo) == SIGHUP)
    exporter.ReloadSettings();
  if (signal == SIGTERM) exporter.ServeFinalScrape(signals);
  return 0;
}

}  // namespace stepscope::cli
