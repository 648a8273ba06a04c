add_library(stepscope_trace STATIC
  chrome_format.cc
  trace_request_file.cc)
target_link_libraries(stepscope_trace
  PUBLIC stepscope_store
  PRIVATE nlohmann_json::nlohmann_json)
