#include "exporter/cli/run_report.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "common/base/atomic_file.h"
#include "common/base/leveled_log.h"
#include "common/ipc/directory.h"
#include "common/ipc/frame.h"
#include "exporter/analysis/report_json.h"
#include "exporter/analysis/summary.h"
#include "exporter/cli/commands.h"
#include "exporter/cli/report_text.h"

namespace stepscope::cli {
namespace {

[[noreturn]] void ThrowWriteError(const std::string& file) {
  throw std::system_error(errno, std::generic_category(), "cannot write the report " + file);
}

// Replaces a regular file atomically, so that a full disk does not destroy the previous report.
// Writes in place if that is not possible: to a device, a link or a bind mount, for example.
void SaveReport(const std::string& file, const std::string& text) {
  struct stat status{};
  if (lstat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
      status.st_uid == geteuid()) {
    const auto replaced = WriteFileAtomically(
        file, ipc::MakeTemporaryPath(std::filesystem::absolute(file).parent_path()),
        status.st_mode & ACCESSPERMS,
        [&](int fd) { return ipc::WriteBytes(fd, 0, text) ? std::error_code() : GetErrnoCode(); });
    if (replaced) return;
    errno = replaced.error().value();
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) ThrowWriteError(file);
  }
  if (!(std::ofstream(file) << text << std::flush)) ThrowWriteError(file);
}

}  // namespace

RunReport::RunReport(std::string file) : file_(std::move(file)) {
  if (file_.empty()) return;
  const std::filesystem::path path = std::filesystem::absolute(file_);
  if (is_directory(path)) {
    errno = EISDIR;
    ThrowWriteError(file_);
  }
  const std::filesystem::path checked_path = exists(path) ? path : path.parent_path() / ".";
  if (access(checked_path.c_str(), W_OK) != 0) ThrowWriteError(file_);
}

void RunReport::WriteReport(DirectorySnapshot totals) const {
  const std::vector<std::string> notices = store::DescribeSkippedFiles(totals);
  if (totals.processes.empty()) {
    LogMessage(LogLevel::kInfo, kNoJobMessage);
    for (const std::string& notice : notices) LogMessage(LogLevel::kWarn, notice);
    if (std::filesystem::is_regular_file(file_) && !std::filesystem::is_empty(file_)) {
      LogMessage(LogLevel::kWarn, "this run has no report, so " + file_ + " is unchanged");
      return;
    }
  }
  std::vector<analysis::JobReport> reports;
  for (store::Job& job : store::SplitIntoJobs(std::move(totals.processes))) {
    job.notices = notices;
    terminal::TextLayout layout;
    layout.AddBlankLine();
    AddShortReport(reports.emplace_back(analysis::SummarizeJob(job)), layout);
    if (IsLogLevelEnabled(LogLevel::kInfo)) std::cerr << layout.RenderText();
  }
  if (!file_.empty()) SaveReport(file_, analysis::SerializeReport(reports));
}

}  // namespace stepscope::cli
