// Messages that the library writes to the training process's stderr.
#pragma once

#include <format>
#include <string_view>

namespace stepscope::inline base {

// Writes "stepscope: `message`" as one line with a single system call. It bypasses stdio, whose
// lock a forked child would inherit. Thread-safe, and preserves errno.
void LogToStderr(std::string_view message) noexcept;

// The debug log is disabled by default. Both functions are thread-safe.
void SetDebugLogEnabled(bool enabled) noexcept;
bool IsDebugLogEnabled() noexcept;

void WriteDebugLog(std::string_view format, std::format_args arguments) noexcept;

// Logs a message with the process and thread IDs if the debug log is enabled. The arguments are
// evaluated either way, so do not call it per launch or per op.
template <typename... Arguments>
void LogDebug(std::format_string<const Arguments&...> format,
              const Arguments&... arguments) noexcept {
  if (IsDebugLogEnabled()) WriteDebugLog(format.get(), std::make_format_args(arguments...));
}

}  // namespace stepscope::inline base
