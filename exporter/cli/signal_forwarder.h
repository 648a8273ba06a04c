// Delivers each signal that `run` receives to the job exactly once.
#pragma once

#include <chrono>
#include <csignal>
#include <deque>

#include "exporter/cli/child_process.h"
#include "exporter/cli/signal_monitor.h"
#include "exporter/server/signal_waiter.h"

namespace stepscope::cli {

// The job stays in the process group of `run`, so that SIGKILL, SIGSTOP and the terminal reach it
// directly. A signal is forwarded only if the SignalMonitor does not also receive it. Use it only
// from the main thread.
class SignalForwarder {
 public:
  // Construct it after `child` has been forked, and before its command starts.
  SignalForwarder(const server::SignalWaiter& signals, SignalMonitor& monitor, ChildProcess& child);

  // Waits up to one second for a signal, and forwards the signals that are due. If the job has
  // stopped in response to a stop signal, stops this process too, so that the shell sees it.
  void ProcessSignals();

  // Call it after the job has exited. Discards this process's copies of the signals that the job
  // has received, so that they do not end the wait for the final scrape.
  void DiscardDuplicates();

  bool received_sigint() const { return received_sigint_; }

 private:
  using SteadyClock = std::chrono::steady_clock;

  struct ReceivedSignal {
    siginfo_t info;
    SteadyClock::time_point deadline;
  };

  void ReceiveSignals(std::chrono::milliseconds timeout);
  void QueueSignal(const siginfo_t& signal);
  void RemoveDuplicates();
  void StopIfJobStopped();

  const server::SignalWaiter& signals_;
  SignalMonitor& monitor_;
  ChildProcess& child_;
  std::deque<ReceivedSignal> pending_;    // received by this process, and forwarded at the deadline
  std::deque<ReceivedSignal> broadcast_;  // received by the monitor, but not yet by this process
  int requested_stop_signal_ = 0;
  bool received_sigint_ = false;
  bool job_left_group_ = false;
};

}  // namespace stepscope::cli
