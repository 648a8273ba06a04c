#include "exporter/analysis/job_locator.h"

#include <unistd.h>

#include <algorithm>
#include <format>
#include <system_error>

#include "common/ipc/directory.h"
#include "exporter/exposition/formats.h"
#include "exporter/exposition/scrape_parser.h"
#include "exporter/store/run_directory.h"
#include "exporter/store/run_history.h"

namespace stepscope::analysis {
namespace {

DirectorySnapshot ReadDirectory(const std::string& directory) {
  return store::DirectoryReader(directory).ReadSnapshot(std::chrono::years(1));
}

std::vector<DirectorySnapshot> ReadSnapshots(const JobLocator& locator) {
  std::vector<DirectorySnapshot> snapshots;
  if (locator.url) {
    const auto body = http::FetchUrl(*locator.url, exposition::kProtobufContentType);
    if (!body)
      throw std::runtime_error(
          std::format("cannot read {}: {}", http::FormatUrl(*locator.url), body.error()));
    std::optional<DirectorySnapshot> contents = exposition::ParseScrape(*body);
    if (!contents) throw std::runtime_error("the exporter's response is not a valid scrape");
    snapshots.push_back(std::move(*contents));
  } else {
    for (const std::string& directory : ListDirectories(locator)) {
      snapshots.push_back(ReadDirectory(directory));
    }
  }
  return snapshots;
}

}  // namespace

std::vector<std::string> ListDirectories(const JobLocator& locator) {
  if (locator.directory.empty()) {
    std::vector<std::string> directories = store::ListActiveRunDirectories();
    if (ipc::IsPrivateDirectory(ipc::GetDefaultDirectory())) {
      directories.push_back(ipc::GetDefaultDirectory());
    }
    return directories;
  }
  if (access((locator.directory + "/").c_str(), R_OK | X_OK) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + locator.directory);
  }
  return {locator.directory};
}

JobList ReadJobs(const JobLocator& locator) {
  JobList job_list;
  for (DirectorySnapshot& contents : ReadSnapshots(locator)) {
    for (size_t i = 0; i < contents.skipped.size(); ++i) job_list.skipped[i] += contents.skipped[i];
    std::ranges::move(contents.evicted, std::back_inserter(contents.processes));
    for (store::Job& job : store::SplitIntoJobs(std::move(contents.processes))) {
      if (job.name != locator.job.value_or(job.name)) continue;
      job.notices = store::DescribeSkippedFiles(contents);
      if (const size_t omitted_count = store::RemoveEarlierRuns(job.processes)) {
        job.notices.push_back(
            std::format("Processes of an earlier run omitted: {}.", omitted_count));
      }
      job.processes = store::MergeRestarts(std::move(job.processes));
      job_list.jobs.push_back(std::move(job));
    }
  }
  std::ranges::stable_partition(job_list.jobs, [](const store::Job& job) {
    return std::ranges::any_of(job.processes, &Process::alive);
  });
  return job_list;
}

}  // namespace stepscope::analysis
