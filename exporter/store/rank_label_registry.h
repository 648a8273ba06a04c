// Decides which processes are exported and under which rank label. It does no I/O.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "common/model/process.h"
#include "exporter/store/label_allocator.h"

namespace stepscope::store {

inline constexpr size_t kMaxExitedProcesses = 256;
// Retention of an exited process whose rank is running under another label, as after an overlapping
// restart.
inline constexpr std::chrono::minutes kReplacedProcessRetention{1};

// The sort is stable.
void SortByJobAndRank(std::vector<Process>& processes);

// The state of one process that must outlive the exporter.
struct RankState {
  std::string job;
  std::string launcher_rank;
  std::string label;  // empty until assigned
  std::shared_ptr<const RankHistory> history;
  std::vector<std::string> replaced_files;  // the segments in `history` that may still exist
};

// The scrapers, at the time of a read.
struct ScrapeProgress {
  std::chrono::steady_clock::time_point now = std::chrono::steady_clock::now();
  // Returns whether every regular scraper has scraped since a time. Empty if there is none.
  std::function<bool(std::chrono::steady_clock::time_point)> have_all_scraped_since;
};

// A process with a rank keeps its label for its lifetime, because relabeling would splice the
// counters of two processes into one series. An exited process is evicted when a later one takes
// its label or its retention expires. Its final values reach every regular scraper: a successor
// that has no steps yet is omitted until then, and one that has steps continues its counters. Not
// thread-safe.
class RankLabelRegistry {
 public:
  using Clock = std::chrono::steady_clock;

  // Sets each process's `rank` and `history`, removes evicted processes, and sorts the rest by job
  // and rank. Returns the newly evicted processes that have no successor.
  std::vector<Process> UpdateLabels(std::vector<Process>& processes, const ScrapeProgress& progress,
                                    Clock::duration keep_ended);

  bool IsEvicted(const std::string& file) const;
  bool HasLabel(const std::string& file) const;

  // Adopts the state that an exporter has saved for `file`.
  void RestoreState(const std::string& file, RankState state);
  // Returns the states, by file, that have changed since the last call and that a new registry
  // would not derive from the segments.
  std::map<std::string, RankState> TakeUnsavedStates();

  // Erases the entries of all files that are not in `files`.
  void RetainFiles(const std::set<std::string>& files);

 private:
  struct Entry : RankState {
    std::optional<Clock::time_point> exit_observed_at;
    bool evicted = false;
    bool unsaved = false;
  };

  using JobAndRank = std::pair<std::string, std::string>;
  using LabelOwners = std::map<JobAndRank, const Process*>;

  void AssignLabels(std::vector<Process>& processes, const ScrapeProgress& progress);
  bool KeepLabel(Process& process, LabelOwners& owners);
  void AssignNewLabel(Process& process, LabelAllocator& allocator, LabelOwners& owners,
                      const ScrapeProgress& progress);
  bool AwaitsFinalScrape(const Process& process, const ScrapeProgress& progress);
  void ReplaceOwner(const Process& owner, Process& successor, const ScrapeProgress& progress);
  void EvictExited(const std::vector<Process>& processes, const ScrapeProgress& progress,
                   Clock::duration keep_ended);

  std::map<std::string, Entry> entries_;  // by file
};

}  // namespace stepscope::store
