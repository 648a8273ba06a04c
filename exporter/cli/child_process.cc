#include "exporter/cli/child_process.h"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "common/base/leveled_log.h"

namespace stepscope::cli {
namespace {

[[noreturn]] void ExecCommand(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int error = errno;
  LogMessage(LogLevel::kError, "cannot run " + command[0] + ": " + std::strerror(error));
  _exit(error == ENOENT ? 127 : 126);  // as a shell does
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& command,
                           const server::SignalWaiter& signals) {
  std::array<int, 2> pipe_fds{};
  pid_ = pipe2(pipe_fds.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start the job");
  const UniqueFd read_fd(pipe_fds[0]);
  gate_ = UniqueFd(pipe_fds[1]);
  if (pid_ > 0) return;

  gate_ = UniqueFd();
  char byte = 0;
  while (read(read_fd.get(), &byte, 1) > 0) {
  }
  signals.RestoreSignalState();
  ExecCommand(command);
}

void ChildProcess::SendSignal(const siginfo_t& signal) const {
  if (signal.si_code == SI_QUEUE) {
    sigqueue(pid_, signal.si_signo, signal.si_value);
  } else {
    kill(pid_, signal.si_signo);
  }
}

bool ChildProcess::IsStopped() const {
  siginfo_t state{};
  return waitid(P_PID, pid_, &state, WSTOPPED | WNOHANG | WNOWAIT) == 0 && state.si_pid == pid_;
}

bool ChildProcess::HasLeftProcessGroup() const {
  const pid_t group = getpgid(pid_);
  return group >= 0 && group != getpgrp();
}

std::optional<int> ChildProcess::ReapChildren() const {
  // As PID 1 of a container, this process must also reap the job's orphans.
  int status = 0;
  for (pid_t exited_pid = 0; (exited_pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (exited_pid == pid_) return status;
  }
  return std::nullopt;
}

}  // namespace stepscope::cli
