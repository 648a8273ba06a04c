// A read-only HTTP server: civetweb, with TLS and basic authentication.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "exporter/http/listen_address.h"
#include "exporter/http/tls.h"
#include "exporter/http/web_config_reloader.h"

struct mg_connection;
struct mg_context;

namespace stepscope::http {

// An authorized GET or HEAD request.
struct Request {
  std::string_view path;
  std::string_view remote_address;
  std::function<std::string_view(const char* name)> get_header;  // empty for a missing header
};

struct Response {
  int status = 200;
  std::string body;
  std::string_view content_type = "text/plain; charset=utf-8";
  std::string_view extra_headers;  // CRLF-terminated lines; never text from a client
  std::function<void()> on_sent;   // called after the entire body has been written
};

// Serves from construction to destruction on civetweb's worker threads.
class Server {
 public:
  // Called concurrently from the worker threads.
  using Handler = std::function<Response(const Request&)>;

  // Throws std::runtime_error, with the reason, if it cannot listen. A connection occupies one of
  // the `worker_count` threads from its first byte until the response or a timeout. `web` must
  // outlive it.
  Server(ListenAddress address, WebConfigReloader& web, int worker_count, Handler handler);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  // Returns a URL such as http://127.0.0.1:10140, with the bound port.
  std::string GetUrl() const;

 private:
  bool StartListening(const std::string& host_prefix, int worker_count);
  int GetPort() const;
  Response HandleRequest(mg_connection* connection, std::string& configured_headers);

  const ListenAddress address_;
  WebConfigReloader& web_;
  const TlsConfigProvider tls_config_provider_;
  const TlsContext tls_;
  const Handler handler_;
  mg_context* context_ = nullptr;
};

}  // namespace stepscope::http
