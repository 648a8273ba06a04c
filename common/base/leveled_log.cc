#include "common/base/leveled_log.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <string>

#include "common/base/printable.h"

namespace stepscope::inline base {
namespace {

std::atomic<LogLevel> g_min_log_level = LogLevel::kInfo;

}  // namespace

void SetLogLevel(LogLevel min_level) { g_min_log_level = min_level; }

bool IsLogLevelEnabled(LogLevel level) { return level >= g_min_log_level; }

void LogMessage(LogLevel level, std::string_view message) {
  if (!IsLogLevelEnabled(level)) return;
  constexpr std::array kTags = {"debug: ", "", "warning: ", "error: "};
  std::string line = "stepscope: ";
  line.append(kTags.at(static_cast<size_t>(level)))
      .append(SanitizeForTerminal(message))
      .append("\n");
  std::fputs(line.c_str(), stderr);
}

}  // namespace stepscope::inline base
