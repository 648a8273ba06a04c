#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/model/process.h"

namespace stepscope::store {

// The processes of one directory that share a `training_job`, in order of rank.
struct Job {
  std::string name;
  std::vector<Process> processes;
  std::vector<std::string> notices;  // say which processes are missing
};

std::vector<Job> SplitIntoJobs(std::vector<Process> processes);

// Returns a notice for each reason for which files were skipped.
std::vector<std::string> DescribeSkippedFiles(const DirectorySnapshot& contents);

// A job's snapshots in the segment encoding, which takes a fraction of the memory.
using EncodedSnapshots = std::map<std::string, std::string>;  // by rank label
EncodedSnapshots EncodeSnapshots(const Job& job);

// Returns `job` with the counters and histograms of `earlier` subtracted. A rank whose counters
// were reset keeps its totals.
Job SubtractJob(Job job, const EncodedSnapshots& earlier);

}  // namespace stepscope::store
