#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stepscope::http {

struct ListenAddress {
  std::string host;   // an IPv6 address keeps its brackets; empty for every interface
  uint16_t port = 0;  // 0 selects an ephemeral port
  bool operator==(const ListenAddress&) const = default;
};

// HOST:PORT, [IPV6]:PORT or :PORT. Throws ConfigError.
ListenAddress ParseListenAddress(std::string_view text);

}  // namespace stepscope::http
