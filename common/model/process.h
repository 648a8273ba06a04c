// The training processes of a segment directory, as the exporter has read them.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/model/snapshot.h"

namespace stepscope::inline model {

// What a process inherits from the exited processes whose rank label it has taken.
struct RankHistory {
  // The segment and the start time of the rank's first process in this run.
  std::string first_file;
  int64_t started_unix_ns = 0;
  uint32_t restart_count = 0;
  bool follows_earlier_run = false;
  std::vector<Series> run_totals;  // the counters and histograms of this run's earlier processes
  std::vector<Series> scrape_offsets;  // added in scrapes, so that no scraper misses an increase
};

// One training process and its latest snapshot.
struct Process {
  std::string file;  // the segment's file name
  bool alive = false;
  Snapshot snapshot;
  // The `rank` label: GetBaseRank, with a suffix "_2", "_3"... if another process of the job has
  // it.
  std::string rank;
  std::shared_ptr<const RankHistory> history;  // null if it has replaced no process
};

inline uint32_t GetRestartCount(const Process& process) {
  return process.history ? process.history->restart_count : 0;
}

// Returns `launcher_rank`, or "0" if the launcher did not set a rank.
inline std::string GetRankOrZero(const std::string& launcher_rank) {
  return launcher_rank.empty() ? "0" : launcher_rank;
}
inline std::string GetBaseRank(const Process& process) {
  return GetRankOrZero(process.snapshot.rank);
}

enum class SkipReason : uint8_t { kCorrupt, kNotAFile, kOtherVersion, kOverLimit, kUnreadable };
inline constexpr std::array<std::string_view, 5> kSkipReasonNames = {
    "corrupt", "not_a_file", "other_version", "over_limit", "unreadable"};

struct DirectorySnapshot {
  // Sorted by job and rank, which together are unique. The snapshots are normalized (normalize.h).
  std::vector<Process> processes;
  std::array<size_t, kSkipReasonNames.size()> skipped{};  // file counts, indexed by SkipReason
  // The exited processes that this read has stopped serving, and that no process has replaced.
  std::vector<Process> evicted;
};

}  // namespace stepscope::inline model
