#include "exporter/http/tls.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <cstring>
#include <ranges>
#include <vector>

#include "common/base/leveled_log.h"
#include "config/values.h"

namespace stepscope::http {
namespace {

template <auto kFree>
struct SslDeleter {
  void operator()(auto* object) const { kFree(object); }
};
template <typename Object, auto kFree>
using SslPointer = std::unique_ptr<Object, SslDeleter<kFree>>;
using Certificate = SslPointer<X509, X509_free>;

void RequireSslSuccess(bool succeeded, const std::string& subject) {
  if (succeeded) return;
  const auto code = ERR_get_error();
  const char* reason =
      ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
  ERR_clear_error();
  throw config::ConfigError("cannot use " + subject + ": " +
                            (reason != nullptr ? reason : "not valid"));
}

// Makes an encrypted key an error, not a prompt on the job's terminal.
int RejectPasswordPrompt(char*, int, int, void*) { return -1; }

// `key` is the configuration key of the inline form.
std::string DescribeSource(const std::string& key, const PemSource& source) {
  return source.path.empty() ? key : key + "_file " + source.path;
}

SslPointer<BIO, BIO_free> OpenPem(const PemSource& source, const std::string& subject) {
  SslPointer<BIO, BIO_free> input(
      source.path.empty()
          ? BIO_new_mem_buf(source.text.data(), static_cast<int>(source.text.size()))
          : BIO_new_file(source.path.c_str(), "r"));
  RequireSslSuccess(input != nullptr, subject);
  return input;
}

// Returns at least one certificate.
std::vector<Certificate> ReadCertificates(const PemSource& source, const std::string& subject) {
  const auto input = OpenPem(source, subject);
  std::vector<Certificate> certificates;
  while (X509* next = PEM_read_bio_X509_AUX(input.get(), nullptr, RejectPasswordPrompt, nullptr)) {
    certificates.emplace_back(next);
  }
  const bool reached_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  RequireSslSuccess(reached_end && !certificates.empty(), subject);
  ERR_clear_error();
  return certificates;
}

void LoadServerCertificate(SSL* connection, const TlsConfig& config) {
  const std::string cert_subject = DescribeSource("cert", config.cert);
  const std::vector<Certificate> chain = ReadCertificates(config.cert, cert_subject);
  RequireSslSuccess(SSL_use_certificate(connection, chain.front().get()) == 1 &&
                        SSL_clear_chain_certs(connection) == 1,
                    cert_subject);
  for (const Certificate& issuer : chain | std::views::drop(1)) {
    RequireSslSuccess(SSL_add1_chain_cert(connection, issuer.get()) == 1, cert_subject);
  }
  const std::string key_subject = DescribeSource("key", config.key);
  const SslPointer<EVP_PKEY, EVP_PKEY_free> key(PEM_read_bio_PrivateKey(
      OpenPem(config.key, key_subject).get(), nullptr, RejectPasswordPrompt, nullptr));
  RequireSslSuccess(key != nullptr && SSL_use_PrivateKey(connection, key.get()) == 1 &&
                        SSL_check_private_key(connection) == 1,
                    key_subject);
}

void LoadClientCa(SSL* connection, const PemSource& source) {
  const std::string subject = DescribeSource("client_ca", source);
  const SslPointer<X509_STORE, X509_STORE_free> store(X509_STORE_new());
  RequireSslSuccess(store != nullptr, subject);
  for (const Certificate& certificate : ReadCertificates(source, subject)) {
    RequireSslSuccess(X509_STORE_add_cert(store.get(), certificate.get()) == 1, subject);
  }
  // As in the exporter toolkit, an intermediate CA is a trust anchor without its root.
  X509_STORE_set_flags(store.get(), X509_V_FLAG_PARTIAL_CHAIN);
  RequireSslSuccess(SSL_set1_verify_cert_store(connection, store.get()) == 1, subject);
}

void ConfigureConnection(SSL* connection, const TlsConfig& config) {
  RequireSslSuccess(SSL_set_min_proto_version(connection, config.min_version) == 1 &&
                        SSL_set_max_proto_version(connection, config.max_version) == 1,
                    "min_version and max_version");
  RequireSslSuccess(config.cipher_list.empty() ||
                        SSL_set_cipher_list(connection, config.cipher_list.c_str()) == 1,
                    "cipher_suites");
  RequireSslSuccess(
      config.group_list.empty() || SSL_set1_groups_list(connection, config.group_list.c_str()) == 1,
      "curve_preferences");
  if (config.prefer_server_ciphers) SSL_set_options(connection, SSL_OP_CIPHER_SERVER_PREFERENCE);
  LoadServerCertificate(connection, config);
  if (!config.client_ca.empty()) LoadClientCa(connection, config.client_ca);
  SSL_set_verify(connection,
                 (config.client_auth.requested ? SSL_VERIFY_PEER : SSL_VERIFY_NONE) |
                     (config.client_auth.required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                 nullptr);
}

// Returns std::nullopt unless `name` is a DNS name, an email address, a URI or an IP address.
std::optional<std::string> FormatAlternativeName(const GENERAL_NAME* name) {
  int type = 0;
  const auto* value = static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(name, &type));
  if (type != GEN_DNS && type != GEN_EMAIL && type != GEN_URI && type != GEN_IPADD) {
    return std::nullopt;
  }
  std::string bytes(reinterpret_cast<const char*>(ASN1_STRING_get0_data(value)),
                    ASN1_STRING_length(value));
  if (type != GEN_IPADD) return bytes;
  if (bytes.size() != sizeof(in_addr) && bytes.size() != sizeof(in6_addr)) return std::nullopt;
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(bytes.size() == sizeof(in_addr) ? AF_INET : AF_INET6, bytes.data(), text.data(),
            text.size());
  return text.data();
}

bool HasAllowedName(const X509* certificate, const std::set<std::string>& allowed_names) {
  const SslPointer<GENERAL_NAMES, GENERAL_NAMES_free> names(static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const std::optional name = FormatAlternativeName(sk_GENERAL_NAME_value(names.get(), i));
    if (name && allowed_names.contains(*name)) return true;
  }
  return false;
}

int OnClientHello(SSL* connection, int* alert, void* provider) try {
  ConfigureConnection(connection, (*static_cast<const TlsConfigProvider*>(provider))());
  return SSL_CLIENT_HELLO_SUCCESS;
} catch (const std::exception& error) {
  LogMessage(LogLevel::kWarn, error.what());
  *alert = SSL_AD_INTERNAL_ERROR;
  return SSL_CLIENT_HELLO_ERROR;
}

int OnClientCertificate(X509_STORE_CTX* verification, void* provider) try {
  const TlsConfig config = (*static_cast<const TlsConfigProvider*>(provider))();
  if (config.client_auth.verified && X509_verify_cert(verification) != 1) return 0;
  if (config.client_allowed_sans &&
      !HasAllowedName(X509_STORE_CTX_get0_cert(verification), *config.client_allowed_sans)) {
    X509_STORE_CTX_set_error(verification, X509_V_ERR_APPLICATION_VERIFICATION);
    return 0;
  }
  return 1;
} catch (const std::exception& error) {
  LogMessage(LogLevel::kWarn, error.what());
  return 0;
}

TlsContext MakeServerContext() {
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  RequireSslSuccess(context != nullptr, "TLS");
  return context;
}

}  // namespace

void VerifyTlsConfig(const TlsConfig& config) {
  const SslPointer<SSL, SSL_free> connection(SSL_new(MakeServerContext().get()));
  RequireSslSuccess(connection != nullptr, "TLS");
  ConfigureConnection(connection.get(), config);
}

TlsContext MakeTlsContext(const TlsConfigProvider& provider) {
  TlsContext owner = MakeServerContext();
  SSL_CTX* const context = owner.get();
  // Disables session resumption, so that every connection's certificates are verified.
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  void* const callback_argument = const_cast<TlsConfigProvider*>(&provider);
  SSL_CTX_set_client_hello_cb(context, OnClientHello, callback_argument);
  SSL_CTX_set_cert_verify_callback(context, OnClientCertificate, callback_argument);
  return owner;
}

}  // namespace stepscope::http
