#include "exporter/http/web_config.h"

#include <openssl/ssl.h>

#include <algorithm>
#include <filesystem>

#include "common/base/ascii.h"
#include "common/base/leveled_log.h"
#include "config/yaml_file.h"
#include "exporter/http/basic_auth.h"

namespace stepscope::http {
namespace {

using Node = const config::YamlNode&;

int ReadVersion(Node node) {
  return node.ParseChoice<int>({{"TLS10", TLS1_VERSION},
                                {"TLS11", TLS1_1_VERSION},
                                {"TLS12", TLS1_2_VERSION},
                                {"TLS13", TLS1_3_VERSION}});
}

ClientAuth ReadClientAuth(Node node) {
  return node.ParseChoice<ClientAuth>(
      {{"NoClientCert", {}},
       {"RequestClientCert", {.requested = true}},
       {"RequireAnyClientCert", {.requested = true, .required = true}},
       {"RequireClientCert", {.requested = true, .required = true}},
       {"VerifyClientCertIfGiven", {.requested = true, .verified = true}},
       {"RequireAndVerifyClientCert", {.requested = true, .required = true, .verified = true}}});
}

void AppendToOpenSslList(std::string_view item, std::string& list) {
  list.append(list.empty() ? "" : ":").append(item);
}

// Returns the TLS 1.2 suites among the IANA names in `node`, as an OpenSSL cipher list. The format
// accepts TLS 1.3 suites in this list, but does not apply it to that version.
std::string ReadCipherList(Node node) {
  std::string cipher_list;
  for (Node item : node.GetItems()) {
    const std::string name(TrimWhitespace(item.GetScalar()));
    const std::string_view openssl_name = OPENSSL_cipher_name(name.c_str());
    const bool is_tls13 = openssl_name.starts_with("TLS_");
    const bool is_secure = (name.starts_with("TLS_ECDHE_") || name.starts_with("TLS_RSA_")) &&
                           ContainsAny(name, {"_WITH_AES_", "_WITH_CHACHA20_"});
    if (openssl_name == "(NONE)" || !(is_tls13 || is_secure)) {
      item.ThrowError("unknown or insecure cipher suite " + config::QuoteValue(name) +
                      "; expected a name such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256");
    }
    if (!is_tls13) AppendToOpenSslList(openssl_name, cipher_list);
  }
  return cipher_list;
}

std::string ReadGroupList(Node node) {
  std::string group_list;
  for (Node item : node.GetItems()) {
    const auto group = item.ParseChoice<std::string_view>({{"CurveP256", "P-256"},
                                                           {"CurveP384", "P-384"},
                                                           {"CurveP521", "P-521"},
                                                           {"X25519", "X25519"}});
    if (!group_list.contains(group)) AppendToOpenSslList(group, group_list);
  }
  return group_list;
}

void ValidateTls(Node node, const TlsConfig& tls) {
  if (tls.cert.empty() || tls.key.empty()) {
    node.ThrowError("needs cert_file and key_file, or cert and key");
  }
  if (tls.client_ca.empty() ? tls.client_auth.verified : !tls.client_auth.requested) {
    node.ThrowError("client_ca_file and a client_auth_type that verifies must be set together");
  }
  if (tls.client_allowed_sans && !tls.client_auth.required) {
    node.ThrowError("client_allowed_sans needs client_auth_type: RequireAndVerifyClientCert");
  }
  if (tls.max_version < tls.min_version) {
    node.ThrowError("max_version is below TLS12, min_version or the version of cipher_suites");
  }
  try {
    VerifyTlsConfig(tls);
  } catch (const config::ConfigError& error) {
    node.ThrowError(error.what());
  }
}

// Returns std::nullopt if `node` has no certificate, key or client authentication setting.
std::optional<TlsConfig> ReadTls(Node node, const std::filesystem::path& directory) {
  TlsConfig tls{.min_version = TLS1_2_VERSION, .max_version = TLS1_3_VERSION};
  const auto make_path_reader = [&](PemSource& source) {
    return [&](Node value) {
      source.path = value.GetScalar().empty() ? "" : (directory / value.GetScalar()).string();
    };
  };
  const auto make_text_reader = [](PemSource& source) {
    return [&](Node value) { source.text = value.GetScalar(); };
  };
  const auto raise_min_version = [&](int version) {
    tls.min_version = std::max(tls.min_version, version);
  };
  node.ReadKeys({
      {"cert_file", make_path_reader(tls.cert)},
      {"key_file", make_path_reader(tls.key)},
      {"client_ca_file", make_path_reader(tls.client_ca)},
      {"cert", make_text_reader(tls.cert)},
      {"key", make_text_reader(tls.key)},
      {"client_ca", make_text_reader(tls.client_ca)},
      {"client_auth_type",
       [&](Node value) {
         if (!value.GetScalar().empty()) tls.client_auth = ReadClientAuth(value);
       }},
      {"client_allowed_sans",
       [&](Node value) {
         if (value.IsNull()) return;
         tls.client_allowed_sans.emplace();
         for (Node name : value.GetItems()) tls.client_allowed_sans->insert(name.GetScalar());
       }},
      {"min_version",
       [&](Node value) {
         if (!value.IsNull()) raise_min_version(ReadVersion(value));
       }},
      {"max_version",
       [&](Node value) {
         if (!value.IsNull()) tls.max_version = ReadVersion(value);
       }},
      {"cipher_suites",
       [&](Node value) {
         tls.cipher_list = ReadCipherList(value);
         if (tls.cipher_list.empty() && !value.GetItems().empty()) {
           raise_min_version(TLS1_3_VERSION);
         }
       }},
      {"curve_preferences", [&](Node value) { tls.group_list = ReadGroupList(value); }},
      {"prefer_server_cipher_suites",
       [&](Node value) {
         tls.prefer_server_ciphers = value.IsNull() || value.ParseScalar(config::ParseBool);
       }},
  });
  if (tls.cert.empty() && tls.key.empty() && tls.client_ca.empty() && !tls.client_auth.requested &&
      !tls.client_allowed_sans) {
    LogMessage(LogLevel::kWarn, node.location + ": TLS is off, because cert_file is not set");
    return std::nullopt;
  }
  ValidateTls(node, tls);
  return tls;
}

std::map<std::string, std::string> ReadUsers(Node node) {
  // A template that rendered no users would otherwise turn authentication off unnoticed.
  if (node.GetEntries().empty()) {
    node.ThrowError("has no users; add one, or remove this key to serve without a password");
  }
  std::map<std::string, std::string> users;
  for (Node user : node.GetEntries()) {
    if (user.key.contains(':')) user.ThrowError("a user name cannot contain a colon");
    const std::string_view hash = TrimWhitespace(user.GetScalar());
    // The value stays out of the message: it may be the password itself.
    if (!IsBcryptHash(hash)) user.ThrowError("expected a bcrypt hash, as from `htpasswd -nB`");
    users[user.key] = hash;
  }
  return users;
}

std::string ReadHeaders(Node node) {
  std::string headers;
  const auto append_header = [&](Node header) {
    const std::string_view value = TrimWhitespace(header.GetScalar());
    if (std::ranges::any_of(value, [](unsigned char c) { return c < ' ' && c != '\t'; })) {
      header.ThrowError("a header value cannot contain a line break or control character");
    }
    if (!value.empty()) headers.append(header.key).append(": ").append(value).append("\r\n");
  };
  const auto require_choice = [](Node header, const std::vector<std::string_view>& choices) {
    if (!header.GetScalar().empty()) header.FindValue(choices);
  };
  node.ReadKeys({
      {"Content-Security-Policy", append_header},
      {"Strict-Transport-Security", append_header},
      {"X-XSS-Protection", append_header},
      {"X-Frame-Options",
       [&](Node header) {
         require_choice(header, {"deny", "sameorigin"});
         append_header(header);
       }},
      // Every response already has this header.
      {"X-Content-Type-Options", [&](Node header) { require_choice(header, {"nosniff"}); }},
  });
  return headers;
}

void ReadHttpServer(Node node, WebConfig& web_config) {
  node.ReadKeys({
      // The server does not offer HTTP/2, so clients use HTTP/1.1 with either value.
      {"http2",
       [](Node value) {
         if (!value.IsNull()) value.ParseScalar(config::ParseBool);
       }},
      {"headers", [&](Node value) { web_config.response_headers = ReadHeaders(value); }},
  });
}

RateLimit ReadRateLimit(Node node) {
  RateLimit limit;
  node.ReadKeys({
      {"interval",
       [&](Node value) {
         if (value.IsNull()) return;
         limit.interval = std::chrono::duration<double>(value.ParseScalar(config::ParseSeconds));
         // In this format, a bare number is in nanoseconds.
         if (std::ranges::all_of(value.text, IsDigit)) limit.interval /= 1e9;
       }},
      {"burst",
       [&](Node value) {
         if (!value.IsNull()) limit.burst = value.ParseScalar(config::ParseCount, 0, INT32_MAX);
       }},
  });
  if (limit.interval.count() > 0 && limit.burst == 0) {
    node.ThrowError("a burst of 0 would reject every request; set burst to 1 or more");
  }
  return limit;
}

}  // namespace

WebConfig ParseWebConfig(const std::string& text, const std::string& path) {
  WebConfig web_config;
  const std::filesystem::path directory = std::filesystem::path(path).parent_path();
  config::ParseYaml(text, path)
      .ReadKeys({
          {"tls_server_config", [&](Node value) { web_config.tls = ReadTls(value, directory); }},
          {"http_server_config", [&](Node value) { ReadHttpServer(value, web_config); }},
          {"basic_auth_users", [&](Node value) { web_config.users = ReadUsers(value); }},
          {"rate_limit", [&](Node value) { web_config.rate_limit = ReadRateLimit(value); }},
      });
  return web_config;
}

}  // namespace stepscope::http
