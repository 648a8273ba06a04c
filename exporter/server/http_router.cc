#include "exporter/server/http_router.h"

#include <charconv>
#include <format>

#include "config/values.h"
#include "exporter/exposition/formats.h"
#include "exporter/http/client.h"
#include "exporter/http/negotiation.h"
#include "exporter/http/url.h"

namespace stepscope::server {
namespace {

constexpr std::string_view kHealthPath = "/-/healthy";

std::string RenderLandingPage(const std::string& metrics_path) {
  return "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
         "<title>stepscope</title>\n<h1>stepscope " STEPSCOPE_VERSION
         "</h1>\n<p>Step, op and copy times of GPU training jobs, for Prometheus.</p>\n"
         "<p><a href=\"" +
         metrics_path + "\">Metrics</a></p>\n</html>\n";
}

std::optional<ScraperTracker::Clock::duration> ParseScrapeTimeout(std::string_view text) {
  constexpr double kMaxTimeoutSeconds = 86400;
  double seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  if (!(seconds > 0 && seconds <= kMaxTimeoutSeconds)) return std::nullopt;
  return std::chrono::round<ScraperTracker::Clock::duration>(
      std::chrono::duration<double>(seconds));
}

}  // namespace

std::string ParseTelemetryPath(std::string_view text) {
  if (text == kHealthPath) {
    throw config::ConfigError(config::QuoteValue(text) + " is reserved for the health check");
  }
  return http::ParseUrlPath(text);
}

bool PrefersProtobuf(std::string_view accept) {
  const double protobuf_q_value =
      http::FindQValue(accept, {"application/vnd.google.protobuf",
                                "proto=io.prometheus.client.metricfamily", "encoding=delimited"})
          .value_or(0);
  return protobuf_q_value > 0 &&
         protobuf_q_value >= http::FindQValue(accept, {"text/plain"}).value_or(0);
}

http::Response HttpRouter::HandleRequest(const http::Request& request) {
  if (request.path == metrics_path_) return HandleMetricsRequest(request);
  if (request.path == kHealthPath) return {.body = "Healthy\n"};
  if (request.path == "/") {
    return {.body = RenderLandingPage(metrics_path_), .content_type = "text/html; charset=utf-8"};
  }
  return {.status = 404, .body = "Not found. The metrics are at " + metrics_path_ + "\n"};
}

http::Response HttpRouter::HandleMetricsRequest(const http::Request& request) {
  const SteadyClock::time_point start_time = SteadyClock::now();
  const std::string_view user_agent = request.get_header("User-Agent");
  const std::string_view timeout = request.get_header("X-Prometheus-Scrape-Timeout-Seconds");
  const std::string client_id =
      std::format("{} {:.32} {:.256}", request.remote_address, timeout, user_agent);
  // `top --url` polls regularly, but stores nothing.
  if (!user_agent.starts_with(http::kUserAgentPrefix)) {
    scrapers_.RecordStart(client_id, ParseScrapeTimeout(timeout), start_time);
  }
  const bool protobuf = PrefersProtobuf(request.get_header("Accept"));
  const bool gzip = http::AcceptsGzip(request.get_header("Accept-Encoding"));
  return {
      .body = scrape_handler_.RenderScrape(protobuf ? ScrapeFormat::kProtobuf : ScrapeFormat::kText,
                                           gzip, start_time),
      .content_type = protobuf ? exposition::kProtobufContentType : exposition::kTextContentType,
      .extra_headers = gzip ? "Vary: Accept, Accept-Encoding\r\nContent-Encoding: gzip\r\n"
                            : "Vary: Accept, Accept-Encoding\r\n",
      .on_sent = [this, client_id, start_time] {
        scrapers_.RecordCompletion(client_id, start_time);
      }};
}

}  // namespace stepscope::server
