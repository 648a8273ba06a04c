// Finds the jobs that `report`, `top`, `trace` and `doctor` read. It never modifies a directory.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exporter/http/client.h"
#include "exporter/store/directory_reader.h"
#include "exporter/store/job.h"

namespace stepscope::analysis {

// With neither `url` nor `directory`, selects this user's default directory and run directories.
struct JobLocator {
  std::optional<http::Url> url;  // takes precedence over `directory`
  std::string directory;
  std::optional<std::string> job;  // if set, selects only this job
};

struct JobList {
  std::vector<store::Job> jobs;  // running jobs first
  decltype(DirectorySnapshot::skipped) skipped{};
};

// Both throw std::runtime_error if the URL or the named directory cannot be read.
std::vector<std::string> ListDirectories(const JobLocator& locator);
JobList ReadJobs(const JobLocator& locator);

}  // namespace stepscope::analysis
