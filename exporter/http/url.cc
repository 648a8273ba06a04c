#include "exporter/http/url.h"

#include <algorithm>
#include <cctype>
#include <format>

#include "config/values.h"

namespace stepscope::http {

std::string ParseUrlPath(std::string_view text) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '-' || c == '_';
  };
  if (!text.starts_with('/') || !std::ranges::all_of(text, is_allowed) || text.contains("//")) {
    throw config::ConfigError("expected an absolute path of letters, digits, /, - and _, not " +
                              config::QuoteValue(text));
  }
  return std::string(text);
}

Url ParseUrl(std::string_view text, uint16_t default_port, std::string_view default_path) {
  constexpr std::string_view kScheme = "http://";
  if (text.starts_with(kScheme)) text.remove_prefix(kScheme.size());
  if (text.contains("://")) {
    throw config::ConfigError(
        "only http:// is supported; read an exporter with TLS through its --dir");
  }
  const size_t slash = std::min(text.find('/'), text.size());
  std::string address(text.substr(0, slash));
  if (address.ends_with(']') || !address.contains(':')) address += std::format(":{}", default_port);
  const std::string_view path = text.substr(slash);
  Url url{ParseListenAddress(address), ParseUrlPath(path.size() > 1 ? path : default_path)};
  if (url.address.host.empty()) url.address.host = "localhost";
  return url;
}

std::string FormatUrl(const Url& url) {
  return std::format("http://{}:{}{}", url.address.host, url.address.port, url.path);
}

}  // namespace stepscope::http
