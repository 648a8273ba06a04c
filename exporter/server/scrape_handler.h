// Manages one segment directory: publishes the settings to its collectors and converts its segments
// to scrapes.
#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <system_error>

#include "common/base/unique_fd.h"
#include "config/config_reloader.h"
#include "exporter/server/scraper_tracker.h"
#include "exporter/store/directory_reader.h"
#include "exporter/store/run_history.h"

namespace stepscope::server {

enum class ScrapeFormat : uint8_t { kText, kProtobuf };

// `serve` owns its directory. `run` modifies its directory only while no `serve` is serving it.
enum class ExporterRole : uint8_t { kServe, kRun };

// Thread-safe. mutex_ serializes scrapes, which bounds their memory and CPU use; only the lock of
// `scrapers` is taken while it is held.
class ScrapeHandler {
 public:
  // Writes the control file.
  ScrapeHandler(std::string directory, config::ConfigReloader settings, ExporterRole role,
                const ScraperTracker& scrapers);

  std::string RenderScrape(ScrapeFormat format, bool gzip,
                           std::chrono::steady_clock::time_point start_time);

  // Call about once per second. Polls the configuration file and removes stale files.
  void RunMaintenance();
  void ReloadSettings();

  bool HasProcesses();
  // For ExporterRole::kRun. See RunHistory::BuildTotals.
  DirectorySnapshot ReadRunTotals();
  std::chrono::milliseconds GetFinalScrapeWait();

 private:
  DirectorySnapshot ReadDirectory(
      std::chrono::steady_clock::time_point now = std::chrono::steady_clock::now());
  // Returns whether this exporter may modify the directory, and for `serve` renews its lock.
  bool AcquireDirectory();
  void PublishCollectorConfig();

  std::mutex mutex_;
  const std::string directory_;
  const ExporterRole role_;
  const ScraperTracker& scrapers_;
  config::ConfigReloader settings_;
  UniqueFd serve_lock_;
  std::optional<store::RunHistory> run_history_;
  store::DirectoryReader reader_;
  std::chrono::steady_clock::time_point last_read_ = std::chrono::steady_clock::now();
  std::error_code control_error_;
  bool defers_to_serve_ = false;
};

}  // namespace stepscope::server
