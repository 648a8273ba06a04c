add_library(stepscope_ipc STATIC
  control_file.cc
  directory.cc
  exit_counter.cc
  frame.cc
  guarded_fd.cc
  segment_file.cc
  snapshot_codec.cc
  trace_file.cc)
target_link_libraries(stepscope_ipc
  PUBLIC stepscope_model protozero::protozero
  PRIVATE xxHash::xxhash)
