// The file of --web.config.file, in the format of Prometheus's exporter toolkit.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "exporter/http/tls.h"

namespace stepscope::http {

// A token bucket that holds up to `burst` tokens and gains one per `interval`.
struct RateLimit {
  std::chrono::duration<double> interval{};  // zero disables the limit
  uint32_t burst = 0;
};

struct WebConfig {
  std::optional<TlsConfig> tls;
  std::map<std::string, std::string> users;  // to bcrypt hashes; if empty, no authentication
  std::string response_headers;              // CRLF-terminated lines
  RateLimit rate_limit;
};

// Parses `text`, the contents of the file `path`, and verifies the certificates that it names.
// Throws ConfigError.
WebConfig ParseWebConfig(const std::string& text, const std::string& path);

}  // namespace stepscope::http
