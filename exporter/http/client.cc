#include "exporter/http/client.h"

#include <httplib.h>

#include <chrono>
#include <format>

namespace stepscope::http {
namespace {

constexpr std::chrono::seconds kClientTimeout{10};
constexpr size_t kMaxBodyBytes = size_t{64} << 20;

// Returns the body's length, or the reason to reject the response.
std::expected<size_t, std::string> ValidateHeaders(const httplib::Response& response,
                                                   std::string_view content_type) {
  if (response.status != httplib::OK_200) {
    return std::unexpected(std::format("unexpected HTTP status {}", response.status));
  }
  const std::string actual_type = response.get_header_value("Content-Type");
  if (actual_type != content_type) {
    return std::unexpected(std::format(
        "this is not a stepscope exporter: unexpected Content-Type \"{}\"", actual_type));
  }
  if (!response.has_header("Content-Length")) {
    return std::unexpected("this is not a stepscope exporter: the response has no Content-Length");
  }
  const size_t content_length = response.get_header_value_u64("Content-Length");
  if (content_length > kMaxBodyBytes) {
    return std::unexpected(std::format("the response body of {} bytes exceeds the limit of {} MiB",
                                       content_length, kMaxBodyBytes >> 20));
  }
  return content_length;
}

}  // namespace

std::expected<std::string, std::string> FetchUrl(const Url& url, std::string_view content_type) {
  std::string host = url.address.host;
  if (host.starts_with('[')) host = host.substr(1, host.size() - 2);
  httplib::ClientImpl client(host, url.address.port);
  client.set_connection_timeout(kClientTimeout);
  client.set_read_timeout(kClientTimeout);
  client.set_write_timeout(kClientTimeout);
  client.set_decompress(false);

  std::expected<size_t, std::string> content_length = 0;
  std::string body;
  const httplib::Result result = client.Get(
      url.path,
      httplib::Headers{{"Accept", std::string(content_type)},
                       {"User-Agent", std::string(kUserAgentPrefix) + STEPSCOPE_VERSION}},
      [&](const httplib::Response& response) {
        content_length = ValidateHeaders(response, content_type);
        return content_length.has_value();
      },
      [&](const char* data, size_t size) {
        if (body.size() + size > *content_length) return false;
        body.append(data, size);
        return true;
      });
  // cpp-httplib does not call the header callback for a response that has no body, such as 204.
  if (result) content_length = ValidateHeaders(*result, content_type);
  if (!content_length) return std::unexpected(content_length.error());
  if (body.size() < *content_length) {
    return std::unexpected(
        std::format("truncated response body: read {} of {} bytes", body.size(), *content_length));
  }
  if (!result) return std::unexpected(httplib::to_string(result.error()));
  return body;
}

}  // namespace stepscope::http
