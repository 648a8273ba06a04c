#include "exporter/server/exporter_server.h"

#include "common/base/leveled_log.h"

namespace stepscope::server {
namespace {

constexpr std::chrono::seconds kMaintenanceInterval{1};
constexpr std::chrono::milliseconds kFinalScrapePollInterval{20};

}  // namespace

ExporterServer::ExporterServer(const ServeOptions& options, const std::string& directory,
                               ExporterRole role)
    : options_(options),
      web_(options.web_config_file),
      scrape_handler_(directory, config::ConfigReloader(options.config_file, options.overrides),
                      role, scrapers_),
      router_(scrape_handler_, scrapers_, options.telemetry_path) {}

void ExporterServer::StartListening(int worker_count) {
  server_.emplace(options_.address, web_, worker_count,
                  [this](const http::Request& request) { return router_.HandleRequest(request); });
  LogMessage(LogLevel::kInfo, "serving " + server_->GetUrl() + options_.telemetry_path);
}

siginfo_t ExporterServer::ServeUntilSignal(const SignalWaiter& signals) {
  while (true) {
    if (const std::optional<siginfo_t> signal = signals.WaitForSignal(kMaintenanceInterval)) {
      return *signal;
    }
    RunMaintenanceIfDue();
  }
}

void ExporterServer::RunMaintenanceIfDue() try {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_maintenance_) return;
  next_maintenance_ = now + kMaintenanceInterval;
  scrape_handler_.RunMaintenance();
} catch (const std::exception& error) {
  LogMessage(LogLevel::kError, error.what());  // `run` must keep supervising the job
}

void ExporterServer::ServeFinalScrape(const SignalWaiter& signals) {
  const auto start_time = HttpRouter::SteadyClock::now();
  const auto deadline = start_time + scrape_handler_.GetFinalScrapeWait();
  const auto should_wait = [&] {
    const auto now = HttpRouter::SteadyClock::now();
    return now < deadline && !scrapers_.HaveAllScrapedSince(start_time, now);
  };
  if (!should_wait() || !scrape_handler_.HasProcesses()) return;
  LogMessage(LogLevel::kInfo, "waiting for one last scrape");
  while (should_wait()) {
    const std::optional<siginfo_t> signal = signals.WaitForSignal(kFinalScrapePollInterval);
    if (signal && (signal->si_signo == SIGINT || signal->si_signo == SIGTERM)) return;
    if (signal && signal->si_signo == SIGTSTP) raise(SIGSTOP);
  }
}

}  // namespace stepscope::server
