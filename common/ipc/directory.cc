#include "common/ipc/directory.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <random>

#include "common/base/atomic_file.h"

namespace stepscope::ipc {

std::string GetDefaultDirectory() { return "/dev/shm/stepscope-" + std::to_string(geteuid()); }

bool IsPrivateDirectory(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & 0077) == 0;
}

std::error_code PrepareDirectory(const std::string& path) {
  if (mkdir(path.c_str(), 0700) != 0 && errno != EEXIST) return GetErrnoCode();
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return GetErrnoCode();
  if (!S_ISDIR(status.st_mode)) return std::make_error_code(std::errc::not_a_directory);
  if (path == GetDefaultDirectory() && !IsPrivateDirectory(path)) {
    return std::make_error_code(std::errc::permission_denied);
  }
  return {};
}

std::string GetRunId() {
  if (const char* run_id = std::getenv(kRunIdEnvVar)) return run_id;
  // The rendezvous ID is "none" by default, but the agent is the parent of each restarted worker.
  const char* rendezvous_id = std::getenv("TORCHELASTIC_RUN_ID");
  return rendezvous_id != nullptr ? std::to_string(getppid()) + ":" + rendezvous_id : "";
}

std::string GenerateRandomName() {
  std::random_device source;
  return std::to_string(std::uniform_int_distribution<uint64_t>()(source));
}

std::string MakeTemporaryPath(const std::string& directory) {
  return directory + "/" + GenerateRandomName() + kTemporaryFileSuffix;
}

}  // namespace stepscope::ipc
