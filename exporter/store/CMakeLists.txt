add_library(stepscope_store STATIC
  directory_reader.cc
  job.cc
  label_allocator.cc
  rank_history.cc
  rank_label_registry.cc
  rank_state_file.cc
  run_directory.cc
  run_history.cc)
target_link_libraries(stepscope_store PUBLIC stepscope_ipc PRIVATE utf8cpp::utf8cpp)
