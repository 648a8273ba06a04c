#pragma once

#include <chrono>
#include <csignal>
#include <initializer_list>
#include <optional>

namespace stepscope::server {

// Blocks the given signals and receives them synchronously, without handlers. Construct it before
// starting any thread, so that all threads inherit the mask.
class SignalWaiter {
 public:
  explicit SignalWaiter(std::initializer_list<int> numbers);
  static SignalWaiter BlockAllSignals();

  std::optional<siginfo_t> WaitForSignal(std::chrono::milliseconds timeout) const;

  // Restores the mask and dispositions that the program started with. Safe to call after fork.
  void RestoreSignalState() const;

 private:
  explicit SignalWaiter(const sigset_t& blocked);

  sigset_t blocked_{};
  sigset_t original_mask_{};
  sighandler_t original_child_;
  sighandler_t original_pipe_;
};

// Terminates this process with signal `number`, without a core dump.
[[noreturn]] void ExitWithSignal(int number);

}  // namespace stepscope::server
