#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace stepscope::http {

bool IsBcryptHash(std::string_view text);

// Checks HTTP basic authentication. Thread-safe. Lock order: bcrypt_mutex_, then accepted_mutex_.
class BasicAuth {
 public:
  // `users` maps each user name to a bcrypt hash. If it is empty, every request is authorized.
  explicit BasicAuth(std::map<std::string, std::string> users) : users_(std::move(users)) {}

  // `authorization` is the value of the Authorization header.
  bool IsAuthorized(std::string_view authorization);

 private:
  const std::map<std::string, std::string> users_;
  // bcrypt is slow by design. Serializing it stops incorrect passwords from consuming the job's
  // cores, and caching a digest of each accepted password avoids repeating it for every scrape.
  std::mutex bcrypt_mutex_;
  std::mutex accepted_mutex_;
  std::map<std::string, std::string> accepted_;
};

}  // namespace stepscope::http
