#include "exporter/http/listen_address.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cctype>

#include "config/values.h"

namespace stepscope::http {
namespace {

// Strict, because civetweb would parse 127.0.0.256 as a different address, and a comma as a list
// separator.
bool IsValidHost(const std::string& host) {
  in6_addr parsed{};
  if (host.starts_with('[') && host.ends_with(']')) {
    return inet_pton(AF_INET6, host.substr(1, host.size() - 2).c_str(), &parsed) == 1;
  }
  if (!host.empty() && std::isdigit(static_cast<unsigned char>(host[0])) != 0) {
    return inet_pton(AF_INET, host.c_str(), &parsed) == 1;
  }
  return !host.starts_with('-') && std::ranges::all_of(host, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '-';
  });
}

}  // namespace

ListenAddress ParseListenAddress(std::string_view text) {
  const size_t colon = text.rfind(':');
  const std::string host(text.substr(0, colon));
  if (colon == std::string_view::npos || !IsValidHost(host)) {
    throw config::ConfigError("expected HOST:PORT, [IPV6]:PORT or :PORT, not " +
                              config::QuoteValue(text));
  }
  return {host == "[::]" ? "" : host,
          static_cast<uint16_t>(config::ParseCount(text.substr(colon + 1), 0, UINT16_MAX))};
}

}  // namespace stepscope::http
