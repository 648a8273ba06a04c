# Defines civetweb::civetweb, from its source tree if there is one, or else the installed library.
set(civetweb_source_dir ${STEPSCOPE_SOURCES_DIR}/civetweb)

if(EXISTS ${civetweb_source_dir}/src/civetweb.c)
  add_library(civetweb STATIC ${civetweb_source_dir}/src/civetweb.c)
  add_library(civetweb::civetweb ALIAS civetweb)
  set_target_properties(civetweb PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(civetweb SYSTEM PUBLIC ${civetweb_source_dir}/include)
  target_compile_definitions(civetweb PRIVATE
    USE_IPV6 NO_SSL_DL OPENSSL_API_1_1 NO_CGI NO_FILES NO_CACHING NDEBUG
    SOCKET_TIMEOUT_QUANTUM=100)  # In milliseconds; bounds the time to stop the server.
  target_compile_options(civetweb PRIVATE -w)
  target_link_libraries(civetweb PUBLIC OpenSSL::SSL Threads::Threads)
  return()
endif()

# Debian 12's binary package has no IPv6 support, and crashes on its first HTTPS request.
find_package(civetweb 1.15)
if(civetweb_FOUND)
  target_link_libraries(civetweb::civetweb INTERFACE OpenSSL::SSL Threads::Threads ${CMAKE_DL_LIBS})
  include(CheckSourceRuns)
  set(CMAKE_REQUIRED_LIBRARIES civetweb::civetweb)
  check_source_runs(C [[
    #include <civetweb.h>
    int main(void) {
      return !mg_check_feature(MG_FEATURES_IPV6) || !mg_check_feature(MG_FEATURES_TLS);
    }]] STEPSCOPE_CIVETWEB_HAS_IPV6_AND_TLS)
  unset(CMAKE_REQUIRED_LIBRARIES)
endif()
if(NOT STEPSCOPE_CIVETWEB_HAS_IPV6_AND_TLS)
  unset(STEPSCOPE_CIVETWEB_HAS_IPV6_AND_TLS CACHE)
  message(FATAL_ERROR "civetweb 1.15 or later, built with IPv6 and TLS, was not found. Install it, "
                      "or unpack its source into ${civetweb_source_dir} (STEPSCOPE_SOURCES_DIR).")
endif()
