#pragma once

#include <expected>
#include <string>
#include <string_view>

#include "exporter/http/url.h"

namespace stepscope::http {

inline constexpr std::string_view kUserAgentPrefix = "stepscope/";

// Sends a GET request and returns the response body, or the cause of the failure. The response
// must have status 200, exactly `content_type`, and a Content-Length of at most 64 MiB.
std::expected<std::string, std::string> FetchUrl(const Url& url, std::string_view content_type);

}  // namespace stepscope::http
