#include "exporter/http/url.h"

#include <gtest/gtest.h>

#include "config/values.h"

namespace stepscope::http {
namespace {

TEST(ParseUrl, AppliesTheDefaultPortAndPath) {
  const auto normalize_url = [](const char* text) {
    const Url url = ParseUrl(text, 10140, "/metrics");
    return url.address.host + ":" + std::to_string(url.address.port) + url.path;
  };
  EXPECT_EQ(normalize_url("node7"), "node7:10140/metrics");
  EXPECT_EQ(normalize_url("http://[::1]/"), "[::1]:10140/metrics");
  EXPECT_EQ(normalize_url(":9000/gpu"), "localhost:9000/gpu");
  EXPECT_THROW(normalize_url("https://node7"), config::ConfigError);
  EXPECT_THROW(normalize_url("node7/a\r\nb"), config::ConfigError);
}

}  // namespace
}  // namespace stepscope::http
