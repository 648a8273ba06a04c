add_library(stepscope_base STATIC
  atomic_file.cc
  exception_guard.cc
  leveled_log.cc
  log.cc
  printable.cc
  units.cc)
target_compile_definitions(stepscope_base PUBLIC STEPSCOPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(stepscope_base PRIVATE utf8cpp::utf8cpp)
