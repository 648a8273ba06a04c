#include "exporter/http/server.h"

#include <civetweb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <format>
#include <stdexcept>

#include "common/base/leveled_log.h"
#include "common/base/unique_fd.h"

namespace stepscope::http {
namespace {

constexpr const char* kTimeoutMilliseconds = "3000";
constexpr const char* kMaxRequestBytes = "16384";

// civetweb reports the cause of a startup failure only through its log, on the calling thread.
thread_local std::string g_first_error;

int OnLog(const mg_connection*, const char* message) {
  if (g_first_error.empty()) g_first_error = message;
  LogMessage(LogLevel::kDebug, message);
  return 1;
}

bool KernelHasIpv6() { return static_cast<bool>(UniqueFd(socket(AF_INET6, SOCK_STREAM, 0))); }

// Makes the kernel hold back a connection until it has sent data, so that idle clients occupy no
// worker thread. civetweb does not expose its listening socket, so this searches for it by `port`.
void DeferIdleConnections(int port) {
  constexpr int kDeferSeconds = 600;
  constexpr int kMaxSearchedFd = 1024;
  for (int fd = 0; fd < kMaxSearchedFd; ++fd) {
    sockaddr_in6 address{};  // sockaddr_in has its family and port at the same offsets
    socklen_t size = sizeof address;
    if (getsockname(fd, reinterpret_cast<sockaddr*>(&address), &size) == 0 &&
        (address.sin6_family == AF_INET || address.sin6_family == AF_INET6) &&
        ntohs(address.sin6_port) == port) {
      setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &kDeferSeconds, sizeof kDeferSeconds);
    }
  }
}

std::string_view GetHeader(const mg_connection* connection, const char* name) {
  const char* value = mg_get_header(connection, name);
  return value != nullptr ? value : "";
}

void SendResponse(mg_connection* connection, const Response& response,
                  std::string_view configured_headers) {
  const std::string header = std::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n"
      "X-Content-Type-Options: nosniff\r\nConnection: close\r\n{}{}\r\n",
      response.status, mg_get_response_code_text(connection, response.status),
      response.content_type, response.body.size(), configured_headers, response.extra_headers);
  const auto write = [&](std::string_view bytes) {
    return mg_write(connection, bytes.data(), bytes.size()) == static_cast<int>(bytes.size());
  };
  const std::string_view method = mg_get_request_info(connection)->request_method;
  if (write(header) && method != "HEAD" && write(response.body) && response.on_sent) {
    response.on_sent();
  }
}

}  // namespace

Server::Server(ListenAddress address, WebConfigReloader& web, int worker_count, Handler handler)
    : address_(std::move(address)),
      web_(web),
      tls_config_provider_([&web] { return web.LoadPolicy()->config.tls.value(); }),
      tls_(web_.uses_tls() ? MakeTlsContext(tls_config_provider_) : TlsContext(nullptr, nullptr)),
      handler_(std::move(handler)) {
  const bool has_ipv6 = KernelHasIpv6();
  // To civetweb, "+" is every interface of IPv4 and IPv6, and no host is those of IPv4 alone.
  const std::string all_interfaces = has_ipv6 ? "+" : "";
  if (StartListening(address_.host.empty() ? all_interfaces : address_.host + ":", worker_count)) {
    DeferIdleConnections(GetPort());
    return;
  }
  const bool needs_ipv6 = address_.host.starts_with('[');
  throw std::runtime_error("cannot listen on " + address_.host + ":" +
                           std::to_string(address_.port) + ": " +
                           (needs_ipv6 && !has_ipv6 ? "this kernel has no IPv6" : g_first_error));
}

Server::~Server() { mg_stop(context_); }

bool Server::StartListening(const std::string& host_prefix, int worker_count) {
  mg_callbacks callbacks{};
  callbacks.log_message = OnLog;
  callbacks.external_ssl_ctx = [](void** context, void* server) {
    *context = static_cast<Server*>(server)->tls_.get();
    return 1;  // Server keeps ownership of the context.
  };
  callbacks.begin_request = [](mg_connection* connection) {
    auto* server = static_cast<Server*>(mg_get_request_info(connection)->user_data);
    std::string configured_headers;
    const Response response = server->HandleRequest(connection, configured_headers);
    SendResponse(connection, response, configured_headers);
    return response.status;
  };
  const std::string port =
      host_prefix + std::to_string(address_.port) + (web_.uses_tls() ? "s" : "");
  const std::string thread_count = std::to_string(worker_count);
  // clang-format off
  std::array<const char*, 11> options = {
      "listening_ports", port.c_str(),
      "num_threads", thread_count.c_str(),
      "request_timeout_ms", kTimeoutMilliseconds,
      "max_request_size", kMaxRequestBytes,
      "tcp_nodelay", "1",
      nullptr};
  // clang-format on
  g_first_error.clear();
  context_ = mg_start(&callbacks, this, options.data());
  return context_ != nullptr;
}

Response Server::HandleRequest(mg_connection* connection, std::string& configured_headers) try {
  const std::shared_ptr<AccessPolicy> policy = web_.LoadPolicy();
  configured_headers = policy->config.response_headers;
  if (!policy->rate_limiter.TryAcquireToken(std::chrono::steady_clock::now())) {
    return {.status = 429, .body = "Too many requests\n"};
  }
  if (!policy->auth.IsAuthorized(GetHeader(connection, "Authorization"))) {
    return {.status = 401,
            .body = "Unauthorized\n",
            .extra_headers = "WWW-Authenticate: Basic realm=\"stepscope\"\r\n"};
  }
  const mg_request_info& request = *mg_get_request_info(connection);
  const std::string_view method = request.request_method;
  if (method != "GET" && method != "HEAD") {
    return {.status = 405, .body = "Read-only\n", .extra_headers = "Allow: GET, HEAD\r\n"};
  }
  return handler_({request.local_uri != nullptr ? request.local_uri : "", request.remote_addr,
                   std::bind_front(GetHeader, connection)});
} catch (const std::exception& error) {
  LogMessage(LogLevel::kError, std::string("cannot handle the HTTP request: ") + error.what());
  return {.status = 500, .body = "Internal error\n"};
}

int Server::GetPort() const {
  mg_server_port bound{};
  mg_get_server_ports(context_, 1, &bound);
  return bound.port;
}

std::string Server::GetUrl() const {
  return (web_.uses_tls() ? "https://" : "http://") +
         (address_.host.empty() ? "localhost" : address_.host) + ":" + std::to_string(GetPort());
}

}  // namespace stepscope::http
