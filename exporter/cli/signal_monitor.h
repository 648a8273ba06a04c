// Detects the signals that were sent to more processes than `run` alone.
//
// A process cannot tell whether a signal was sent to its PID, to its process group, or to each
// process of a job in turn, as Slurm and systemd do. The monitor is an idle child of `run` in the
// job's process group. No sender addresses it individually, so a signal that it receives has also
// reached the job.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "common/base/unique_fd.h"

namespace stepscope::cli {

// Not thread-safe. The monitor process exits when this object or its process does.
class SignalMonitor {
 public:
  // Forks. Construct it with all signals blocked, and before any thread or other descriptor exists.
  // `command` is the job's command line.
  explicit SignalMonitor(const std::vector<std::string>& command);
  SignalMonitor(const SignalMonitor&) = delete;
  ~SignalMonitor() { StopProcess(); }

  // Returns the numbers of the signals that the monitor has received since the last call. Returns
  // none if the monitor could not be started or has been killed.
  std::vector<int> TakeSignals();

  // Call it once the job has left the process group of `run`, whose signals it no longer receives.
  void LeaveProcessGroup() const;

 private:
  void StopProcess();

  pid_t pid_ = -1;
  UniqueFd socket_;
};

}  // namespace stepscope::cli
