add_library(stepscope_attribution STATIC
  attributor.cc
  graph_repair.cc
  host_time_corrector.cc
  interval_queue.cc
  interval_union.cc
  op_history.cc
  profile_builder.cc
  record_queue.cc
  step_assembler.cc
  trace_builder.cc)
target_link_libraries(stepscope_attribution PUBLIC stepscope_types)
