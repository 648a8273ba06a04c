#include "exporter/store/run_history.h"

#include <algorithm>
#include <iterator>

#include "common/ipc/segment_file.h"
#include "exporter/store/directory_reader.h"
#include "exporter/store/rank_history.h"

namespace stepscope::store {
namespace {

const std::string& GetFirstFile(const Process& process) {
  return process.history ? process.history->first_file : process.file;
}

int64_t GetRunStartTime(const Process& process) {
  return process.history ? process.history->started_unix_ns : process.snapshot.started_unix_ns;
}

int64_t GetEndTime(const Process* process) {
  return process->alive ? INT64_MAX : process->snapshot.updated_unix_ns;
}

}  // namespace

RunHistory::RunHistory(const std::string& directory)
    : earlier_files_(ListFilesWithSuffix(ipc::kSegmentSuffix, directory)) {}

void RunHistory::RecordExitedProcesses(const DirectorySnapshot& contents) {
  for (const std::vector<Process>* processes : {&contents.evicted, &contents.processes}) {
    for (const Process& process : *processes) {
      if (earlier_files_.contains(process.file)) continue;
      const std::string& first_file = GetFirstFile(process);
      if (process.alive) {
        exited_processes_.erase(first_file);
      } else if (exited_processes_.size() < kMaxSegments ||
                 exited_processes_.contains(first_file)) {
        exited_processes_[first_file] = process;
      } else if (processes == &contents.evicted) {
        ++dropped_count_;
      }
    }
  }
}

DirectorySnapshot RunHistory::BuildTotals(DirectorySnapshot contents) {
  std::erase_if(contents.processes, [&](const Process& process) {
    return earlier_files_.contains(process.file) ||
           exited_processes_.contains(GetFirstFile(process));
  });
  for (const auto& [first_file, process] : exited_processes_) contents.processes.push_back(process);
  contents.processes = MergeRestarts(std::move(contents.processes));
  contents.skipped.at(static_cast<size_t>(SkipReason::kOverLimit)) += dropped_count_;
  return contents;
}

std::vector<Process> MergeRestarts(std::vector<Process> processes) {
  std::ranges::stable_sort(processes, {}, GetRunStartTime);
  SortByJobAndRank(processes);
  std::vector<Process> merged;
  for (Process& process : processes) {
    ApplyRunTotals(process);
    if (!merged.empty() && merged.back().rank == process.rank &&
        merged.back().snapshot.training_job == process.snapshot.training_job) {
      AddCounters(merged.back().snapshot.series, process.snapshot);
      process.history = std::make_shared<const RankHistory>(RankHistory{
          .restart_count = GetRestartCount(merged.back()) + GetRestartCount(process) + 1});
      merged.pop_back();
    }
    merged.push_back(std::move(process));
  }
  return merged;
}

// The latest run consists of the last process to start, and transitively of those that share a run
// ID or overlap in time with it. Without run IDs, only a reused rank shows that a new run began.
size_t RemoveEarlierRuns(std::vector<Process>& processes) {
  if (processes.empty()) return 0;
  const Process& newest = *std::ranges::max_element(processes, {}, GetRunStartTime);
  const std::string run_id = newest.snapshot.run_id;
  std::vector<const Process*> by_end_time;
  int64_t run_start = GetRunStartTime(newest);
  for (const Process& process : processes) {
    by_end_time.push_back(&process);
    if (!run_id.empty() && process.snapshot.run_id == run_id) {
      run_start = std::min(run_start, GetRunStartTime(process));
    }
  }
  std::ranges::sort(by_end_time, std::greater(), GetEndTime);
  bool reuses_rank = false;
  for (const Process* process : by_end_time) {
    if (GetEndTime(process) < run_start) break;
    run_start = std::min(run_start, GetRunStartTime(*process));
    reuses_rank = reuses_rank || (process->history && process->history->follows_earlier_run);
  }
  return std::erase_if(processes, [&](const Process& process) {
    return GetEndTime(&process) < run_start &&
           (process.snapshot.run_id != run_id || (run_id.empty() && reuses_rank));
  });
}

}  // namespace stepscope::store
