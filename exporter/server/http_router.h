// Maps request paths to the exporter's responses.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "exporter/http/server.h"
#include "exporter/server/scrape_handler.h"

namespace stepscope::server {

// Throws ConfigError unless `text` needs no escaping in a URL or in HTML, and is not the health
// path.
std::string ParseTelemetryPath(std::string_view text);

// Returns whether the Accept header lists Prometheus's delimited protobuf format with a q-value at
// least that of text.
bool PrefersProtobuf(std::string_view accept);

// Thread-safe.
class HttpRouter {
 public:
  using SteadyClock = std::chrono::steady_clock;

  // `metrics_path` comes from ParseTelemetryPath.
  HttpRouter(ScrapeHandler& scrape_handler, ScraperTracker& scrapers, std::string metrics_path)
      : scrape_handler_(scrape_handler),
        scrapers_(scrapers),
        metrics_path_(std::move(metrics_path)) {}

  http::Response HandleRequest(const http::Request& request);

 private:
  http::Response HandleMetricsRequest(const http::Request& request);

  ScrapeHandler& scrape_handler_;
  ScraperTracker& scrapers_;
  const std::string metrics_path_;
};

}  // namespace stepscope::server
