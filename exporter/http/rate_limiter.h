#pragma once

#include <algorithm>
#include <chrono>
#include <mutex>

#include "exporter/http/web_config.h"

namespace stepscope::http {

// A token bucket that starts full. Thread-safe. Its mutex is a leaf lock.
class RateLimiter {
 public:
  explicit RateLimiter(RateLimit limit) : limit_(limit), token_count_(limit.burst) {}

  // Returns whether a request at `now` is within the limit.
  bool TryAcquireToken(std::chrono::steady_clock::time_point now) {
    if (limit_.interval.count() == 0) return true;
    const std::lock_guard lock(mutex_);
    if (now > last_refill_) {
      token_count_ =
          std::min<double>(limit_.burst, token_count_ + (now - last_refill_) / limit_.interval);
      last_refill_ = now;
    }
    if (token_count_ < 1) return false;
    --token_count_;
    return true;
  }

 private:
  const RateLimit limit_;
  std::mutex mutex_;
  double token_count_;
  std::chrono::steady_clock::time_point last_refill_;
};

}  // namespace stepscope::http
