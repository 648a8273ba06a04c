#include "common/ipc/guarded_fd.h"

#include <fcntl.h>

namespace stepscope::ipc {
namespace {

// Half of the usual RLIMIT_NOFILE. Under a lower limit, the descriptor keeps its number.
constexpr int kMinGuardedFd = 512;

}  // namespace

GuardedFd::GuardedFd(UniqueFd fd) : fd_(fcntl(fd.get(), F_DUPFD_CLOEXEC, kMinGuardedFd)) {
  if (!fd_) fd_ = std::move(fd);
  fstat(fd_.get(), &original_status_);
}

std::optional<struct stat> GuardedFd::GetStatus() const {
  struct stat status{};
  const bool is_owned = fstat(fd_.get(), &status) == 0 &&
                        status.st_dev == original_status_.st_dev &&
                        status.st_ino == original_status_.st_ino;
  return is_owned ? std::optional(status) : std::nullopt;
}

void GuardedFd::Close() {
  const int owned_fd = GetIfOwned();
  fd_.release();
  if (owned_fd >= 0) close(owned_fd);
}

}  // namespace stepscope::ipc
