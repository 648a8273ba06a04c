// Everything that the processes of one `stepscope run` have published, including processes that
// are no longer served.
#pragma once

#include <map>
#include <set>
#include <string>

#include "common/model/process.h"

namespace stepscope::store {

// It identifies the run's processes without comparing clocks. Not thread-safe.
class RunHistory {
 public:
  // Construct it before the job starts: it ignores the segments that `directory` has at that time.
  explicit RunHistory(const std::string& directory);

  // Call it with the result of each read of the directory.
  void RecordExitedProcesses(const DirectorySnapshot& contents);

  // Returns one process for each job and rank label, with its totals for the entire run. `contents`
  // is the last read.
  DirectorySnapshot BuildTotals(DirectorySnapshot contents);

 private:
  std::set<std::string> earlier_files_;
  std::map<std::string, Process> exited_processes_;  // by RankHistory::first_file
  size_t dropped_count_ = 0;
};

// Returns the last process of each job and rank label, with ApplyRunTotals applied and with the
// totals of that label's other `processes` added as restarts.
std::vector<Process> MergeRestarts(std::vector<Process> processes);

// Removes the exited processes of the runs before the latest one from `processes`, which belong to
// one job. Returns their count.
size_t RemoveEarlierRuns(std::vector<Process>& processes);

}  // namespace stepscope::store
