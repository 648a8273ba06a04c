#include "config/config_reloader.h"

#include <filesystem>
#include <utility>

#include "common/base/leveled_log.h"
#include "config/yaml_file.h"

namespace stepscope::config {

ConfigReloader::ConfigReloader(std::string file, FlagOverrides overrides)
    : file_(std::move(file)), overrides_(std::move(overrides)) {
  LoadFile();
  // A pipe, as in --config.file <(...), can be read only once.
  if (!std::filesystem::is_regular_file(file_)) file_.clear();
}

void ConfigReloader::PollFile() {
  if (file_.empty()) return;
  const std::optional<std::string> previous_text = std::exchange(polled_text_, TryReadFile());
  if (polled_text_ == previous_text && polled_text_ != attempted_text_) ReloadFile();
}

void ConfigReloader::ReloadFile() {
  if (file_.empty()) return;
  try {
    LoadFile();
    last_reload_successful_ = true;
    LogMessage(LogLevel::kInfo, "reloaded " + file_);
  } catch (const ConfigError& error) {
    last_reload_successful_ = false;
    LogMessage(LogLevel::kError, std::string(error.what()) + " (keeping the earlier settings)");
  }
}

std::optional<std::string> ConfigReloader::TryReadFile() const try {
  return ReadSmallFile(file_);
} catch (const ConfigError&) {
  return std::nullopt;
}

void ConfigReloader::LoadFile() {
  attempted_text_.reset();
  attempted_text_ = file_.empty() ? "" : ReadSmallFile(file_);
  current_ = ResolveSettings(*attempted_text_, file_, overrides_);
}

}  // namespace stepscope::config
