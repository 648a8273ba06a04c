#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>

struct ssl_ctx_st;

namespace stepscope::http {

// PEM data in a file or inline. `path` takes precedence.
struct PemSource {
  std::string path;
  std::string text;
  bool empty() const { return path.empty() && text.empty(); }
};

// The policy for client certificates.
struct ClientAuth {
  bool requested = false;
  bool required = false;
  bool verified = false;  // against TlsConfig::client_ca
};

struct TlsConfig {
  PemSource cert;
  PemSource key;
  PemSource client_ca;
  ClientAuth client_auth;
  // If set, the client certificate must have one of these subject alternative names.
  std::optional<std::set<std::string>> client_allowed_sans;
  int min_version = 0;  // an OpenSSL version constant
  int max_version = 0;
  std::string cipher_list;  // for TLS 1.2, in OpenSSL's syntax; empty for its default
  std::string group_list;   // in OpenSSL's syntax; empty for its default
  bool prefer_server_ciphers = true;
};

using TlsContext = std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)>;
// Returns the current configuration. An exception fails the handshake. Must be thread-safe.
using TlsConfigProvider = std::function<TlsConfig()>;

// Throws ConfigError if OpenSSL rejects `config` or the PEM data that it names.
void VerifyTlsConfig(const TlsConfig& config);

// Each handshake calls `provider` and reads the PEM files, so that changes need no restart.
// `provider` must outlive the result. Throws ConfigError.
TlsContext MakeTlsContext(const TlsConfigProvider& provider);

}  // namespace stepscope::http
