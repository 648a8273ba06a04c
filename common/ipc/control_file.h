// Passes the settings from the exporter to the collectors, which keeps YAML parsing out of the
// training process and lets the settings of a running job change. control.proto is the schema.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <tuple>

#include "common/model/collector_config.h"

namespace stepscope::ipc {

std::string EncodeCollectorConfig(const CollectorConfig& config);
// Validates `bytes`. Returns std::nullopt if they are malformed or a value is outside the range
// that collector_config.h states.
std::optional<CollectorConfig> DecodeCollectorConfig(std::string_view bytes);

// Atomically replaces the control file in `directory`.
std::error_code WriteControlFile(const std::string& directory, const CollectorConfig& config);
// Returns std::nullopt if the file is missing or invalid.
std::optional<CollectorConfig> ReadControlFile(const std::string& directory);

// Opens the control file only after it has been replaced. Inside the job, even a short-lived
// descriptor is a risk: the job may close it and reuse its number. Not thread-safe.
class ControlFilePoller {
 public:
  // Returns std::nullopt if the file is missing, invalid, or unchanged since the last valid read.
  std::optional<CollectorConfig> ReadIfChanged(const std::string& directory);

 private:
  std::optional<std::tuple<ino_t, off_t, time_t, long>> version_;  // inode, size and change time
};

}  // namespace stepscope::ipc
