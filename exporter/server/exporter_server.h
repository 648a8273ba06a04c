// Serves one segment directory over HTTP, for `stepscope serve` and `stepscope run`.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "exporter/http/server.h"
#include "exporter/server/http_router.h"
#include "exporter/server/scrape_handler.h"
#include "exporter/server/server_options.h"
#include "exporter/server/signal_waiter.h"

namespace stepscope::server {

// Use it only from the main thread. Requests are handled on the HTTP server's threads.
class ExporterServer {
 public:
  // Loads the settings and writes the control file, but starts no thread. Throws ConfigError.
  ExporterServer(const ServeOptions& options, const std::string& directory, ExporterRole role);

  // Logs the URL. Throws std::runtime_error if it cannot listen.
  void StartListening(int worker_count);

  // Call it at least once per second. Logs errors instead of throwing them.
  void RunMaintenanceIfDue();

  // Runs periodic maintenance until a signal arrives, and returns that signal.
  siginfo_t ServeUntilSignal(const SignalWaiter& signals);

  // If there are processes, serves until each recent scraper has completed another scrape,
  // `final_scrape_wait` expires, or SIGINT or SIGTERM arrives.
  void ServeFinalScrape(const SignalWaiter& signals);

  void ReloadSettings() { scrape_handler_.ReloadSettings(); }
  DirectorySnapshot ReadRunTotals() { return scrape_handler_.ReadRunTotals(); }

 private:
  const ServeOptions options_;
  http::WebConfigReloader web_;
  ScraperTracker scrapers_;
  ScrapeHandler scrape_handler_;
  HttpRouter router_;
  std::optional<http::Server> server_;
  std::chrono::steady_clock::time_point next_maintenance_;
};

}  // namespace stepscope::server
