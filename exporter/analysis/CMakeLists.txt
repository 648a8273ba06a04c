add_library(stepscope_analysis STATIC
  comparison.cc
  findings.cc
  job_diagnostics.cc
  job_locator.cc
  report_json.cc
  summary.cc)
target_link_libraries(stepscope_analysis
  PUBLIC stepscope_exposition stepscope_http stepscope_store
  PRIVATE nlohmann_json::nlohmann_json)
# nlohmann/json is slow to compile at -O2, and is not on a hot path.
stepscope_limit_optimization(report_json.cc)
