#include "exporter/store/job.h"

#include <format>

#include "common/ipc/snapshot_codec.h"
#include "common/model/normalize.h"
#include "exporter/store/rank_label_registry.h"

namespace stepscope::store {

std::vector<Job> SplitIntoJobs(std::vector<Process> processes) {
  SortByJobAndRank(processes);
  std::vector<Job> jobs;
  for (Process& process : processes) {
    const std::string& name = process.snapshot.training_job;
    if (jobs.empty() || jobs.back().name != name) jobs.push_back({name});
    jobs.back().processes.push_back(std::move(process));
  }
  return jobs;
}

std::vector<std::string> DescribeSkippedFiles(const DirectorySnapshot& contents) {
  std::vector<std::string> notices;
  for (size_t i = 0; i < contents.skipped.size(); ++i) {
    if (contents.skipped[i] == 0) continue;
    notices.push_back(std::format("Segment files skipped: {} ({}). Their ranks are missing.",
                                  contents.skipped[i], kSkipReasonNames[i]));
  }
  return notices;
}

EncodedSnapshots EncodeSnapshots(const Job& job) {
  EncodedSnapshots snapshots;
  for (const Process& process : job.processes) {
    (snapshots[process.rank] = ipc::EncodeSnapshot(process.snapshot)).shrink_to_fit();
  }
  return snapshots;
}

Job SubtractJob(Job job, const EncodedSnapshots& earlier) {
  for (Process& process : job.processes) {
    const auto match = earlier.find(process.rank);
    if (match == earlier.end()) continue;
    if (const std::optional<Snapshot> snapshot = ipc::DecodeSnapshot(match->second)) {
      process.snapshot = SubtractSnapshot(process.snapshot, *snapshot);
    }
  }
  return job;
}

}  // namespace stepscope::store
