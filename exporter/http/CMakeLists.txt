add_library(stepscope_http STATIC
  basic_auth.cc
  client.cc
  gzip.cc
  listen_address.cc
  negotiation.cc
  server.cc
  tls.cc
  url.cc
  web_config.cc
  web_config_reloader.cc)
target_link_libraries(stepscope_http
  PUBLIC stepscope_config
  PRIVATE civetweb::civetweb httplib::httplib libdeflate::libdeflate libxcrypt::crypt OpenSSL::SSL)
# cpp-httplib is slow to compile at -O2, and is not on a hot path.
stepscope_limit_optimization(client.cc)
