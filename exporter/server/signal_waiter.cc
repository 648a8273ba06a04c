#include "exporter/server/signal_waiter.h"

#include <sys/prctl.h>
#include <unistd.h>

namespace stepscope::server {
namespace {

sigset_t MakeSignalSet(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

}  // namespace

// Ignoring SIGCHLD would discard the child's status, and a closed stderr must not terminate the
// exporter.
SignalWaiter::SignalWaiter(const sigset_t& blocked)
    : blocked_(blocked),
      original_child_(signal(SIGCHLD, SIG_DFL)),
      original_pipe_(signal(SIGPIPE, SIG_IGN)) {
  sigprocmask(SIG_BLOCK, &blocked_, &original_mask_);
}

SignalWaiter::SignalWaiter(std::initializer_list<int> numbers)
    : SignalWaiter(MakeSignalSet(numbers)) {}

SignalWaiter SignalWaiter::BlockAllSignals() {
  sigset_t all_signals;
  sigfillset(&all_signals);
  return SignalWaiter(all_signals);
}

std::optional<siginfo_t> SignalWaiter::WaitForSignal(std::chrono::milliseconds timeout) const {
  const timespec interval{timeout.count() / 1000, timeout.count() % 1000 * 1'000'000};
  siginfo_t info{};
  return sigtimedwait(&blocked_, &info, &interval) > 0 ? std::optional(info) : std::nullopt;
}

void SignalWaiter::RestoreSignalState() const {
  signal(SIGCHLD, original_child_);
  signal(SIGPIPE, original_pipe_);
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

void ExitWithSignal(int number) {
  prctl(PR_SET_DUMPABLE, 0);
  signal(number, SIG_DFL);
  const sigset_t mask = MakeSignalSet({number});
  sigprocmask(SIG_UNBLOCK, &mask, nullptr);
  raise(number);
  _exit(128 + number);  // PID 1 of a container ignores its own signals
}

}  // namespace stepscope::server
