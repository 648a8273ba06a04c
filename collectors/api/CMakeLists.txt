add_library(stepscope_api STATIC
  annotations.cc
  benchmark.cc
  metrics.cc
  status.cc
  timers.cc)
target_link_libraries(stepscope_api PUBLIC stepscope_runtime)
