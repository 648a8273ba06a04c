#include "exporter/http/web_config_reloader.h"

#include <filesystem>
#include <utility>

#include "common/base/leveled_log.h"
#include "config/yaml_file.h"

namespace stepscope::http {
namespace {

void RequireReloadable(const WebConfig& previous, const WebConfig& next, const std::string& path) {
  if (previous.tls.has_value() != next.tls.has_value()) {
    throw config::ConfigError(path + ": turning TLS on or off needs a restart");
  }
  if (!previous.users.empty() && next.users.empty()) {
    throw config::ConfigError(path + ": removing basic_auth_users needs a restart");
  }
  if (previous.tls && next.tls && previous.tls->client_auth.required &&
      !next.tls->client_auth.required) {
    throw config::ConfigError(path + ": making client certificates optional needs a restart");
  }
}

}  // namespace

WebConfigReloader::WebConfigReloader(std::string path)
    : path_(std::move(path)),
      text_(path_.empty() ? "" : config::ReadSmallFile(path_)),
      policy_(std::make_shared<AccessPolicy>(ParseWebConfig(text_, path_))) {
  uses_tls_ = policy_->config.tls.has_value();
  if (!path_.empty() && !uses_tls_ && policy_->config.users.empty()) {
    LogMessage(
        LogLevel::kWarn,
        path_ +
            " sets neither a certificate nor basic_auth_users, so the metrics are not protected");
  }
  // A pipe, as in --web.config.file <(...), can be read only once.
  if (!std::filesystem::is_regular_file(path_)) path_.clear();
}

std::shared_ptr<AccessPolicy> WebConfigReloader::LoadPolicy() {
  const std::lock_guard lock(mutex_);
  if (path_.empty()) return policy_;
  std::string text = config::ReadSmallFile(path_);
  if (text == text_) return policy_;
  WebConfig web_config = ParseWebConfig(text, path_);
  RequireReloadable(policy_->config, web_config, path_);
  policy_ = std::make_shared<AccessPolicy>(std::move(web_config));
  text_ = std::move(text);
  LogMessage(LogLevel::kInfo, "reloaded " + path_);
  return policy_;
}

}  // namespace stepscope::http
