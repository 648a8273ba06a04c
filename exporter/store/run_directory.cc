#include "exporter/store/run_directory.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>

#include "common/base/leveled_log.h"
#include "common/ipc/directory.h"
#include "exporter/store/directory_reader.h"

namespace stepscope::store {
namespace {

namespace fs = std::filesystem;

// If neither is writable, the job runs and the collector publishes nothing.
constexpr std::array kParents = {"/dev/shm", "/tmp"};
constexpr const char* kPrefix = "stepscope-run-";

// A run holds the lock on its directory until it exits.
UniqueFd OpenForLocking(const std::string& directory) {
  return UniqueFd(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

bool IsLockedByOtherProcess(const UniqueFd& directory, int operation) {
  return flock(directory.get(), operation | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

bool IsAbandoned(const std::string& directory) {
  return !IsLockedByOtherProcess(OpenForLocking(directory), LOCK_SH) &&
         std::ranges::none_of(DirectoryReader(directory).ReadSnapshot({}).processes,
                              &Process::alive);
}

std::vector<std::string> ListRunDirectories() {
  std::vector<std::string> directories;
  for (const char* parent : kParents) {
    std::error_code error;
    for (fs::directory_iterator entry(parent, error), end; entry != end; entry.increment(error)) {
      if (entry->path().filename().string().starts_with(kPrefix) &&
          ipc::IsPrivateDirectory(entry->path())) {
        directories.push_back(entry->path());
      }
    }
  }
  std::ranges::sort(directories);
  return directories;
}

void RemoveAbandonedDirectories() {
  // A newer directory may belong to a run that has not locked it yet.
  const auto cutoff_time = fs::file_time_type::clock::now() - std::chrono::minutes(1);
  for (const std::string& directory : ListRunDirectories()) {
    std::error_code ignored;
    if (fs::last_write_time(directory, ignored) < cutoff_time && IsAbandoned(directory)) {
      fs::remove_all(directory, ignored);
    }
  }
}

}  // namespace

RunDirectory::RunDirectory(const std::string& requested_path) {
  if (!requested_path.empty()) {
    path_ = fs::absolute(requested_path);  // the job may change its directory
    if (ipc::PrepareDirectory(path_)) return;
    lock_ = OpenForLocking(path_);
    if (!IsLockedByOtherProcess(lock_, LOCK_EX)) return;
    LogMessage(LogLevel::kWarn,
               "another run is using " + path_ + "; this run uses a private directory");
  }
  RemoveAbandonedDirectories();
  temporary_ = true;
  for (const std::string parent : kParents) {
    path_ = parent + "/" + kPrefix + ipc::GenerateRandomName();
    if (!ipc::PrepareDirectory(path_)) break;
  }
  lock_ = OpenForLocking(path_);
  flock(lock_.get(), LOCK_EX);
}

RunDirectory::~RunDirectory() {
  std::error_code ignored;
  if (temporary_) fs::remove_all(path_, ignored);
}

std::vector<std::string> ListActiveRunDirectories() {
  std::vector<std::string> directories = ListRunDirectories();
  std::erase_if(directories, IsAbandoned);
  return directories;
}

}  // namespace stepscope::store
