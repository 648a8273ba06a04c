# Every dependency of the library and the executable, with its minimum version. docs/install.md
# lists their package names. The tests' dependencies are in tests/CMakeLists.txt.
list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR}/modules)

if(DEFINED ENV{XDG_CACHE_HOME})
  set(user_cache_dir $ENV{XDG_CACHE_HOME})
else()
  set(user_cache_dir $ENV{HOME}/.cache)
endif()
set(STEPSCOPE_CACHE_DIR ${user_cache_dir}/stepscope CACHE PATH
    "Directory to which ./dev downloads dependencies; it need not exist")
set(STEPSCOPE_SOURCES_DIR ${STEPSCOPE_CACHE_DIR}/sources CACHE PATH
    "Directory whose civetweb/ and prometheus-cpp/ source trees replace the installed libraries")

find_library(STEPSCOPE_OPENSSL_ARCHIVE libssl.a)
if(STEPSCOPE_OPENSSL_ARCHIVE)
  set(OPENSSL_USE_STATIC_LIBS ON)
endif()

find_package(Threads REQUIRED)
find_package(CLI11 2.1 CONFIG REQUIRED)
find_package(CUDAHeaders 13.0 REQUIRED)
find_package(httplib 0.43 REQUIRED)
find_package(libdeflate 1.14 REQUIRED)
find_package(libxcrypt 4.4 REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(OpenSSL 3.0 REQUIRED)
find_package(protozero 1.7 REQUIRED)
find_package(utf8cpp 3.2 REQUIRED)
find_package(xxHash 0.8 REQUIRED)
find_package(yaml-cpp 0.7 REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/civetweb.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/prometheus_cpp.cmake)

target_link_libraries(httplib::httplib INTERFACE Threads::Threads)
