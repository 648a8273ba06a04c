# Defines prometheus-cpp::core, from its source tree if there is one, or else the installed library.
# Distributions ship only a shared library, which the packages cannot depend on.
set(prometheus_source_dir ${STEPSCOPE_SOURCES_DIR}/prometheus-cpp/core)

if(NOT EXISTS ${prometheus_source_dir})
  find_package(prometheus-cpp 1.0 CONFIG REQUIRED)
  return()
endif()

# The exporter uses only the data model and the text serializer.
add_library(prometheus_core STATIC
  ${prometheus_source_dir}/src/serializer.cc
  ${prometheus_source_dir}/src/text_serializer.cc)
add_library(prometheus-cpp::core ALIAS prometheus_core)
set_target_properties(prometheus_core PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
include(GenerateExportHeader)
generate_export_header(prometheus_core BASE_NAME PROMETHEUS_CPP_CORE
  EXPORT_FILE_NAME ${PROJECT_BINARY_DIR}/prometheus_core/prometheus/detail/core_export.h)
target_include_directories(prometheus_core SYSTEM PUBLIC
  ${prometheus_source_dir}/include ${PROJECT_BINARY_DIR}/prometheus_core)
target_compile_options(prometheus_core PRIVATE -w)
