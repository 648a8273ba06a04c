#include "exporter/cli/signal_forwarder.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace stepscope::cli {
namespace {

// The longest time that a sender may take between signaling `run` and the job's other processes.
constexpr std::chrono::milliseconds kBroadcastWindow{250};
constexpr std::chrono::milliseconds kBroadcastPollInterval{10};
constexpr std::chrono::seconds kIdleTimeout{1};

bool IsStopSignal(int number) {
  return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

// Matches the signals that report on this process's own children, writes and CPU time.
bool IsCausedByThisProcess(const siginfo_t& signal) {
  if (signal.si_code == SI_USER || signal.si_code == SI_TKILL) return signal.si_pid == getpid();
  return signal.si_code > 0 && (signal.si_signo == SIGCHLD || signal.si_signo == SIGXCPU);
}

}  // namespace

SignalForwarder::SignalForwarder(const server::SignalWaiter& signals, SignalMonitor& monitor,
                                 ChildProcess& child)
    : signals_(signals), monitor_(monitor), child_(child) {
  monitor_.TakeSignals();  // these may have been sent before the job existed
}

void SignalForwarder::ProcessSignals() {
  ReceiveSignals(pending_.empty() && broadcast_.empty() ? kIdleTimeout : kBroadcastPollInterval);
  const SteadyClock::time_point now = SteadyClock::now();
  RemoveDuplicates();
  for (; !pending_.empty() && pending_.front().deadline <= now; pending_.pop_front()) {
    child_.SendSignal(pending_.front().info);
  }
  StopIfJobStopped();
}

void SignalForwarder::DiscardDuplicates() {
  do {
    RemoveDuplicates();
    if (!broadcast_.empty()) ReceiveSignals(kBroadcastPollInterval);
  } while (!broadcast_.empty());
}

void SignalForwarder::ReceiveSignals(std::chrono::milliseconds timeout) {
  while (const auto signal = signals_.WaitForSignal(std::exchange(timeout, {}))) {
    if (!IsCausedByThisProcess(*signal)) QueueSignal(*signal);
  }
}

void SignalForwarder::QueueSignal(const siginfo_t& signal) {
  const int number = signal.si_signo;
  // As in the kernel, SIGCONT and the stop signals cancel each other.
  std::erase_if(pending_, [&](const ReceivedSignal& earlier) {
    return number == SIGCONT ? IsStopSignal(earlier.info.si_signo)
                             : IsStopSignal(number) && earlier.info.si_signo == SIGCONT;
  });
  if (number == SIGCONT) requested_stop_signal_ = 0;
  if (IsStopSignal(number)) requested_stop_signal_ = number;
  received_sigint_ = received_sigint_ || number == SIGINT;
  pending_.push_back({signal, SteadyClock::now() + kBroadcastWindow});
}

void SignalForwarder::RemoveDuplicates() {
  const SteadyClock::time_point now = SteadyClock::now();
  for (const int number : monitor_.TakeSignals()) {
    broadcast_.push_back({{.si_signo = number}, now + kBroadcastWindow});
  }
  ReceiveSignals({});
  if (child_.HasLeftProcessGroup() && !std::exchange(job_left_group_, true)) {
    monitor_.LeaveProcessGroup();
    monitor_.TakeSignals();
    broadcast_.clear();
  }
  std::erase_if(broadcast_, [&](const ReceivedSignal& broadcast) {
    const auto has_same_number = [&](const ReceivedSignal& signal) {
      return signal.info.si_signo == broadcast.info.si_signo;
    };
    const auto duplicate = std::ranges::find_if(pending_, has_same_number);
    if (duplicate == pending_.end()) return broadcast.deadline <= now;
    if (broadcast.info.si_signo >= SIGRTMIN) {
      pending_.erase(duplicate);
    } else {
      // Standard signals coalesce: `timeout` signals its child and then the group, for example.
      std::erase_if(pending_, has_same_number);
    }
    return true;
  });
}

void SignalForwarder::StopIfJobStopped() {
  if (requested_stop_signal_ == 0 || !child_.IsStopped()) return;
  sigset_t stop_signal;
  sigemptyset(&stop_signal);
  sigaddset(&stop_signal, requested_stop_signal_);
  // The signal stays pending while it is blocked, so a SIGCONT after the second check cancels it.
  raise(std::exchange(requested_stop_signal_, 0));
  if (!child_.IsStopped()) return;
  pthread_sigmask(SIG_UNBLOCK, &stop_signal, nullptr);
  pthread_sigmask(SIG_BLOCK, &stop_signal, nullptr);
}

}  // namespace stepscope::cli
