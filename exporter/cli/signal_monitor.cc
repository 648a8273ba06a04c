#include "exporter/cli/signal_monitor.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iterator>

#include "common/base/leveled_log.h"

namespace stepscope::cli {
namespace {

constexpr const char* kMonitorName = "signal-monitor";
// The request is this byte. The response is one byte for each signal, followed by this byte.
constexpr char kEndMarker = 0;
constexpr int kMonitorTimeoutMilliseconds = 1000;
constexpr int kMaxMonitorTimeouts = 10;

// With this name and command line, `pkill stepscope` does not select the monitor, and
// `pkill -f train.py` selects it together with the job.
void SetMonitorTitle(const std::vector<std::string>& command) {
  prctl(PR_SET_NAME, kMonitorName);
  std::string title = kMonitorName;
  for (const std::string& argument : command) title += " " + argument;
  std::ifstream command_line("/proc/self/cmdline");
  const auto capacity = std::distance(std::istreambuf_iterator<char>(command_line), {});
  if (capacity == 0) return;
  title.resize(capacity - 1);
  std::ranges::copy(title, program_invocation_name);
  prctl(PR_SET_DUMPABLE, 0);  // hides /proc/PID/exe, which `pidof stepscope` also matches
}

[[noreturn]] void ServeMonitorRequests(int socket) {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fd != socket) close(fd);
  }
  sigset_t all_signals;
  sigfillset(&all_signals);
  const timespec no_wait{};
  for (char request = 0; read(socket, &request, 1) == 1;) {
    std::string response;
    for (siginfo_t signal{}; sigtimedwait(&all_signals, &signal, &no_wait) > 0;) {
      if (signal.si_pid != getppid()) response += static_cast<char>(signal.si_signo);
    }
    response += kEndMarker;
    send(socket, response.data(), response.size(), MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

SignalMonitor::SignalMonitor(const std::vector<std::string>& command) {
  std::array sockets{-1, -1};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) == 0) pid_ = fork();
  socket_ = UniqueFd(sockets[0]);
  const UniqueFd monitor_socket(sockets[1]);
  if (pid_ < 0) {
    LogMessage(LogLevel::kWarn, std::string("cannot start the signal monitor: ") +
                                    std::strerror(errno) +
                                    "; the job receives a signal to its process group twice");
  } else if (pid_ == 0) {
    socket_ = UniqueFd();
    SetMonitorTitle(command);
    ServeMonitorRequests(monitor_socket.get());
  }
}

std::vector<int> SignalMonitor::TakeSignals() {
  std::vector<int> numbers;
  if (pid_ < 0) return numbers;
  send(socket_.get(), &kEndMarker, 1, MSG_NOSIGNAL);
  for (int timeout_count = 0; timeout_count < kMaxMonitorTimeouts;) {
    pollfd readable{.fd = socket_.get(), .events = POLLIN};
    if (poll(&readable, 1, kMonitorTimeoutMilliseconds) <= 0) {
      ++timeout_count;
      kill(pid_, SIGCONT);  // the group may have been stopped, and only `run` continued
      continue;
    }
    char number = 0;
    if (read(socket_.get(), &number, 1) != 1) break;
    if (number == kEndMarker) return numbers;
    numbers.push_back(number);
  }
  StopProcess();
  return numbers;
}

void SignalMonitor::LeaveProcessGroup() const {
  if (pid_ > 0) setpgid(pid_, pid_);
}

void SignalMonitor::StopProcess() {
  // If ChildProcess has reaped the monitor, its PID may belong to another process.
  if (pid_ > 0 && waitpid(pid_, nullptr, WNOHANG) == 0) {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  pid_ = -1;
}

}  // namespace stepscope::cli
