#include "common/base/log.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>

namespace stepscope::inline base {
namespace {

constinit std::atomic<bool> g_debug_log_enabled = false;

iovec ToIovec(std::string_view text) { return {const_cast<char*>(text.data()), text.size()}; }

}  // namespace

void LogToStderr(std::string_view message) noexcept {
  const int saved_errno = errno;
  const std::array parts{ToIovec("stepscope: "), ToIovec(message), ToIovec("\n")};
  [[maybe_unused]] const ssize_t written = writev(STDERR_FILENO, parts.data(), parts.size());
  errno = saved_errno;
}

void SetDebugLogEnabled(bool enabled) noexcept { g_debug_log_enabled = enabled; }

bool IsDebugLogEnabled() noexcept { return g_debug_log_enabled.load(std::memory_order_relaxed); }

void WriteDebugLog(std::string_view format, std::format_args arguments) noexcept try {
  // gettid() needs glibc 2.30.
  LogToStderr(std::format("debug: pid {} tid {}: {}", getpid(), syscall(SYS_gettid),
                          std::vformat(format, arguments)));
} catch (const std::exception&) {
  LogToStderr(format);  // Formatting failed to allocate.
}

}  // namespace stepscope::inline base
