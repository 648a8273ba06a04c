#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "exporter/http/listen_address.h"

namespace stepscope::http {

struct Url {
  ListenAddress address;
  std::string path;
};

// Throws ConfigError unless `text` is an absolute path that needs no escaping in a URL or in HTML.
std::string ParseUrlPath(std::string_view text);

// Parses [http://]HOST[:PORT][/PATH]. Throws ConfigError.
Url ParseUrl(std::string_view text, uint16_t default_port, std::string_view default_path);

std::string FormatUrl(const Url& url);

}  // namespace stepscope::http
