// A long-lived file descriptor inside the job, which may close it and reuse its number.
#pragma once

#include <sys/stat.h>

#include <optional>

#include "common/base/unique_fd.h"

namespace stepscope::ipc {

// Moves the descriptor to a high number, which the job's next files do not get, and checks its
// device and inode before each use and before closing it. Not thread-safe.
class GuardedFd {
 public:
  explicit GuardedFd(UniqueFd fd);
  GuardedFd(const GuardedFd&) = delete;
  ~GuardedFd() { Close(); }

  // Returns std::nullopt if the job has closed the descriptor.
  std::optional<struct stat> GetStatus() const;
  // Returns -1 if the job has closed the descriptor.
  int GetIfOwned() const { return GetStatus() ? fd_.get() : -1; }
  // Async-signal-safe.
  void Close();

 private:
  UniqueFd fd_;
  struct stat original_status_{};
};

}  // namespace stepscope::ipc
