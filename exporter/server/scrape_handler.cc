#include "exporter/server/scrape_handler.h"

#include "common/base/leveled_log.h"
#include "common/ipc/control_file.h"
#include "common/ipc/directory.h"
#include "common/ipc/file_lock.h"
#include "exporter/exposition/formats.h"
#include "exporter/http/gzip.h"
#include "exporter/store/rank_history.h"

namespace stepscope::server {
namespace {

// Bounds the segments that restarts accumulate while no scraper is reading.
constexpr std::chrono::seconds kMaxReadInterval{30};

}  // namespace

ScrapeHandler::ScrapeHandler(std::string directory, config::ConfigReloader settings,
                             ExporterRole role, const ScraperTracker& scrapers)
    : directory_(std::move(directory)),
      role_(role),
      scrapers_(scrapers),
      settings_(std::move(settings)),
      reader_(directory_) {
  if (role_ == ExporterRole::kRun) run_history_.emplace(directory_);
  PublishCollectorConfig();
}

std::string ScrapeHandler::RenderScrape(ScrapeFormat format, bool gzip,
                                        std::chrono::steady_clock::time_point start_time) {
  const std::lock_guard lock(mutex_);
  DirectorySnapshot contents = ReadDirectory(start_time);
  for (Process& process : contents.processes) store::ApplyScrapeOffsets(process);
  const std::vector<exposition::Family> families =
      exposition::BuildFamilies(contents, settings_.current(), settings_.last_reload_successful());
  std::string body = format == ScrapeFormat::kText ? exposition::SerializeText(families)
                                                   : exposition::SerializeProtobuf(families);
  if (gzip) return http::CompressGzip(body);
  return body;
}

void ScrapeHandler::RunMaintenance() {
  const std::lock_guard lock(mutex_);
  const CollectorConfig previous_config = settings_.current().collector;
  settings_.PollFile();
  // Does not compare the file's contents, because two exporters on one directory would then
  // overwrite each other indefinitely.
  if (settings_.current().collector != previous_config || control_error_ || defers_to_serve_ ||
      !ipc::ReadControlFile(directory_)) {
    PublishCollectorConfig();
  }
  if (std::chrono::steady_clock::now() - last_read_ > kMaxReadInterval) ReadDirectory();
}

void ScrapeHandler::ReloadSettings() {
  const std::lock_guard lock(mutex_);
  settings_.ReloadFile();
  PublishCollectorConfig();
}

bool ScrapeHandler::HasProcesses() {
  const std::lock_guard lock(mutex_);
  return !ReadDirectory().processes.empty();
}

DirectorySnapshot ScrapeHandler::ReadRunTotals() {
  const std::lock_guard lock(mutex_);
  DirectorySnapshot contents = ReadDirectory();
  return run_history_ ? run_history_->BuildTotals(std::move(contents)) : contents;
}

std::chrono::milliseconds ScrapeHandler::GetFinalScrapeWait() {
  const std::lock_guard lock(mutex_);
  return settings_.current().final_scrape_wait;
}

DirectorySnapshot ScrapeHandler::ReadDirectory(std::chrono::steady_clock::time_point now) {
  last_read_ = now;
  // The default directory may have been deleted and recreated by another user.
  if (ipc::PrepareDirectory(directory_)) return {};
  store::ScrapeProgress progress{now};
  if (scrapers_.HasRegularClient(now)) {
    progress.have_all_scraped_since = [&](std::chrono::steady_clock::time_point time) {
      return scrapers_.HaveAllScrapedSince(time, now);
    };
  }
  DirectorySnapshot contents = reader_.ReadSnapshot(settings_.current().keep_ended, progress);
  if (run_history_) run_history_->RecordExitedProcesses(contents);
  if (AcquireDirectory()) {
    reader_.SaveRankStates();
    reader_.RemoveStaleFiles();
  }
  return contents;
}

bool ScrapeHandler::AcquireDirectory() {
  UniqueFd fd(open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (role_ == ExporterRole::kRun) return !ipc::IsFileLocked(fd.get());
  ipc::LockFile(fd.get(), F_RDLCK);
  serve_lock_ = std::move(fd);
  return true;
}

void ScrapeHandler::PublishCollectorConfig() {
  std::error_code error = ipc::PrepareDirectory(directory_);
  const bool was_deferring = std::exchange(defers_to_serve_, !AcquireDirectory());
  if (defers_to_serve_) {
    if (!was_deferring && ipc::ReadControlFile(directory_) != settings_.current().collector) {
      LogMessage(LogLevel::kWarn, "`stepscope serve` is serving " + directory_ +
                                      ", so the job uses its settings instead of this run's");
    }
    return;
  }
  if (!error) error = ipc::WriteControlFile(directory_, settings_.current().collector);
  if (error && error != control_error_) {
    LogMessage(LogLevel::kWarn, "cannot write to " + directory_ + ": " + error.message() +
                                    "; the collectors will not get these settings");
  }
  control_error_ = error;
}

}  // namespace stepscope::server
