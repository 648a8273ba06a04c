#include "exporter/http/rate_limiter.h"

#include <gtest/gtest.h>

namespace stepscope::http {
namespace {

TEST(RateLimiter, RefillsOneTokenPerIntervalUpToTheBurst) {
  RateLimiter limiter({.interval = std::chrono::seconds(10), .burst = 3});
  const auto count_tokens_at = [&](int seconds) {
    const std::chrono::steady_clock::time_point now{std::chrono::seconds(seconds)};
    int token_count = 0;
    while (limiter.TryAcquireToken(now)) ++token_count;
    return token_count;
  };
  EXPECT_EQ(count_tokens_at(1), 3);
  EXPECT_EQ(count_tokens_at(6), 0);
  EXPECT_EQ(count_tokens_at(11), 1);
  EXPECT_EQ(count_tokens_at(1000), 3);
}

}  // namespace
}  // namespace stepscope::http
