// The flags that `stepscope serve` and `stepscope run` have in common.
#pragma once

#include <cstdint>
#include <string>

#include "config/settings.h"
#include "exporter/http/listen_address.h"

namespace stepscope::server {

inline constexpr uint16_t kDefaultPort = 10140;
inline constexpr const char* kDefaultTelemetryPath = "/metrics";

struct ServeOptions {
  std::string directory;  // empty if neither --dir nor STEPSCOPE_DIR is set
  std::string config_file;
  config::FlagOverrides overrides;
  http::ListenAddress address{"127.0.0.1", kDefaultPort};
  std::string telemetry_path = kDefaultTelemetryPath;
  std::string web_config_file;
};

}  // namespace stepscope::server
