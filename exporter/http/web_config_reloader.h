#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "exporter/http/basic_auth.h"
#include "exporter/http/rate_limiter.h"
#include "exporter/http/web_config.h"

namespace stepscope::http {

// One version of the web configuration, and the state that enforces it. Thread-safe.
struct AccessPolicy {
  explicit AccessPolicy(WebConfig web_config)
      : config(std::move(web_config)), auth(config.users), rate_limiter(config.rate_limit) {}

  const WebConfig config;
  BasicAuth auth;
  RateLimiter rate_limiter;
};

// Follows the file of --web.config.file. Thread-safe. Its mutex is a leaf lock.
class WebConfigReloader {
 public:
  // An empty `path` means no TLS and no authentication. Throws ConfigError.
  explicit WebConfigReloader(std::string path);

  // Rereads the file and returns its policy. Throws ConfigError while the file is invalid, so that
  // a failed rotation does not leave a revoked password valid. A change that turns TLS on or off,
  // or that removes authentication, is invalid: a partially written file could cause it.
  std::shared_ptr<AccessPolicy> LoadPolicy();

  bool uses_tls() const { return uses_tls_; }

 private:
  std::string path_;  // empty if the file is not reread
  bool uses_tls_ = false;
  std::mutex mutex_;
  std::string text_;
  std::shared_ptr<AccessPolicy> policy_;
};

}  // namespace stepscope::http
