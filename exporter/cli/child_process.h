// The job that `run` starts.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "common/base/unique_fd.h"
#include "exporter/server/signal_waiter.h"

namespace stepscope::cli {

class ChildProcess {
 public:
  // Forks, but defers exec until StartCommand. Construct it before any thread or socket exists, so
  // that the job inherits none of the exporter's state.
  ChildProcess(const std::vector<std::string>& command, const server::SignalWaiter& signals);

  void StartCommand() { gate_ = UniqueFd(); }

  // Sends `signal` to the job, with its value if it came from sigqueue().
  void SendSignal(const siginfo_t& signal) const;

  bool IsStopped() const;
  bool HasLeftProcessGroup() const;

  // Returns the wait status if the job has exited, or else std::nullopt. Never blocks.
  std::optional<int> ReapChildren() const;

 private:
  pid_t pid_;
  UniqueFd gate_;
};

}  // namespace stepscope::cli
