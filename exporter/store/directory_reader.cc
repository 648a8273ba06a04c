#include "exporter/store/directory_reader.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <memory>
#include <set>

#include "common/base/leveled_log.h"
#include "common/ipc/directory.h"
#include "common/ipc/segment_file.h"
#include "common/ipc/trace_file.h"
#include "common/model/normalize.h"
#include "exporter/store/rank_state_file.h"

namespace stepscope::store {
namespace {

// A writer renames its temporary file microseconds after creating it.
constexpr std::chrono::seconds kMaxTemporaryFileAge{60};
constexpr size_t kMaxListedNames = 65536;

SkipReason ToSkipReason(ipc::ReadStatus status) {
  if (status == ipc::ReadStatus::kCorrupt) return SkipReason::kCorrupt;
  if (status == ipc::ReadStatus::kNotAFile) return SkipReason::kNotAFile;
  if (status == ipc::ReadStatus::kOtherVersion) return SkipReason::kOtherVersion;
  return SkipReason::kUnreadable;
}

// Estimates the size when decoded plus the size as text, where each line of a histogram repeats all
// its labels.
size_t EstimateServedBytes(const Snapshot& snapshot) {
  size_t bytes = 0;
  for (const Series& series : snapshot.series) {
    const MetricInfo& row = GetMetricInfo(series.metric);
    size_t line = row.name.size() + snapshot.training_job.size() + snapshot.rank.size();
    for (const std::string& label : series.labels) line += sizeof(std::string) + label.size();
    const int bounds = (row.buckets.last - row.buckets.first) / row.buckets.stride + 1;
    const size_t lines = row.type == MetricType::kHistogram ? bounds + 3 : 1;  // +Inf, sum, count
    bytes += sizeof series + series.buckets.capacity() * sizeof(Bucket) + lines * line;
  }
  return bytes;
}

// Matches only names that stepscope generates, because the user's directory may contain other
// files.
bool IsStaleTemporaryFile(const std::string& name, const std::string& path) {
  struct stat status{};
  return name.find_first_not_of("0123456789") == name.rfind('.') &&
         lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         std::chrono::seconds(status.st_mtime) <
             std::chrono::seconds(time(nullptr)) - kMaxTemporaryFileAge;
}

}  // namespace

std::set<std::string> ListFilesWithSuffix(std::string_view suffix, const std::string& directory) {
  std::set<std::string> names;
  const auto close_directory = [](DIR* stream) { closedir(stream); };
  const std::unique_ptr<DIR, decltype(close_directory)> listing(opendir(directory.c_str()));
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    if (std::string_view(entry->d_name).ends_with(suffix)) names.insert(entry->d_name);
    if (names.size() == kMaxListedNames) break;
  }
  return names;
}

DirectorySnapshot DirectoryReader::ReadSnapshot(std::chrono::milliseconds keep_ended,
                                                const ScrapeProgress& progress) {
  DirectorySnapshot contents;
  const auto skip = [&](SkipReason reason) { ++contents.skipped.at(static_cast<size_t>(reason)); };
  const std::set<std::string> files = ListFilesWithSuffix(ipc::kSegmentSuffix, directory_);
  rank_labels_.RetainFiles(files);
  size_t bytes = 0;
  for (const std::string& file : files) {
    if (rank_labels_.IsEvicted(file)) continue;
    if (contents.processes.size() >= kMaxSegments || bytes >= kMaxDirectoryBytes) {
      skip(SkipReason::kOverLimit);
      continue;
    }
    ipc::SegmentContents segment = ipc::ReadSegment(directory_ + "/" + file);
    bytes += segment.bytes_read;
    // If CPU throttling suspended the read, the writer may have overwritten both slots.
    if (segment.status == ipc::ReadStatus::kCorrupt && segment.writer_alive) {
      segment = ipc::ReadSegment(directory_ + "/" + file);
      bytes += segment.bytes_read;
    }
    if (segment.status != ipc::ReadStatus::kOk) {
      skip(ToSkipReason(segment.status));
      continue;
    }
    NormalizeSnapshot(segment.snapshot);
    bytes += EstimateServedBytes(segment.snapshot);
    contents.processes.push_back({file, segment.writer_alive, std::move(segment.snapshot)});
  }
  // Reads the states last, because an exporter saves one before it deletes the segments in it.
  for (const Process& process : contents.processes) {
    if (rank_labels_.HasLabel(process.file) || bytes >= kMaxDirectoryBytes) continue;
    if (std::optional<RankState> state = ReadRankState(directory_, process.file)) {
      if (const auto& history = state->history) {
        bytes += EstimateServedBytes({.series = history->run_totals}) +
                 EstimateServedBytes({.series = history->scrape_offsets});
      }
      std::erase_if(state->replaced_files,
                    [&](const std::string& file) { return !files.contains(file); });
      rank_labels_.RestoreState(process.file, std::move(*state));
    }
  }
  contents.evicted = rank_labels_.UpdateLabels(contents.processes, progress, keep_ended);
  return contents;
}

void DirectoryReader::SaveRankStates() {
  for (const auto& [file, state] : rank_labels_.TakeUnsavedStates()) {
    if (const std::error_code error = WriteRankState(directory_, file, state)) {
      LogMessage(LogLevel::kWarn, "cannot save the label and totals of rank " + state.label +
                                      " in " + directory_ + ": " + error.message());
    }
  }
}

void DirectoryReader::RemoveStaleFiles() const {
  for (const std::string& file : ListFilesWithSuffix(ipc::kSegmentSuffix, directory_)) {
    if (rank_labels_.IsEvicted(file)) unlink((directory_ + "/" + file).c_str());
  }
  for (const std::string& file : ListFilesWithSuffix(ipc::kTemporaryFileSuffix, directory_)) {
    const std::string path = directory_ + "/" + file;
    if (IsStaleTemporaryFile(file, path)) unlink(path.c_str());
  }
  for (const std::string& file :
       ListFilesWithSuffix(std::string(ipc::kSegmentSuffix) + kRankStateSuffix, directory_)) {
    const std::string path = directory_ + "/" + file;
    const std::string segment_path = path.substr(0, path.rfind('.'));
    if (access(segment_path.c_str(), F_OK) != 0 && errno == ENOENT) unlink(path.c_str());
  }
  // Lists the spools first, because a request exists before its spools do.
  const std::set<std::string> spools = ListFilesWithSuffix(ipc::kSpoolExtension, directory_);
  if (spools.empty() || ipc::ReadTraceRequest(directory_)) return;
  for (const std::string& file : spools) {
    const bool is_generated_name = file.find_first_not_of("0123456789.") == file.rfind('.') + 1;
    if (is_generated_name) unlink((directory_ + "/" + file).c_str());
  }
}

}  // namespace stepscope::store
