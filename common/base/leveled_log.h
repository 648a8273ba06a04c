// The log of the stepscope program. The library uses log.h instead. All functions are thread-safe.
#pragma once

#include <cstdint>
#include <string_view>

namespace stepscope::inline base {

enum class LogLevel : uint8_t { kDebug, kInfo, kWarn, kError };

void SetLogLevel(LogLevel min_level);
bool IsLogLevelEnabled(LogLevel level);

// Writes one sanitized line to stderr in a single call, because the job shares that stream.
void LogMessage(LogLevel level, std::string_view message);

}  // namespace stepscope::inline base
