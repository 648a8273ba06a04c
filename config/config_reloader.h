// Keeps the effective settings up to date with the configuration file.
#pragma once

#include <optional>
#include <string>

#include "config/settings.h"

namespace stepscope::config {

// Not thread-safe.
class ConfigReloader {
 public:
  // `file` may be empty. Throws ConfigError.
  ConfigReloader(std::string file, FlagOverrides overrides);

  // Call about once per second. Reloads after two consecutive calls read the same new contents, so
  // that a partially written file is ignored. Comparing contents also detects a replaced symlink.
  void PollFile();

  // Reloads the file immediately. On failure, the settings stay unchanged.
  void ReloadFile();

  const Settings& current() const { return current_; }
  bool last_reload_successful() const { return last_reload_successful_; }

 private:
  std::optional<std::string> TryReadFile() const;
  void LoadFile();

  std::string file_;
  FlagOverrides overrides_;
  Settings current_;
  bool last_reload_successful_ = true;
  std::optional<std::string>
      attempted_text_;                      // last loaded or rejected; std::nullopt if unreadable
  std::optional<std::string> polled_text_;  // the contents that PollFile last read
};

}  // namespace stepscope::config
