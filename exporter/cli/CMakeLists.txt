add_library(stepscope_cli STATIC
  check_config.cc
  child_process.cc
  doctor.cc
  install_library.cc
  library_path.cc
  report.cc
  report_text.cc
  run.cc
  run_report.cc
  serve.cc
  setup_diagnostics.cc
  signal_forwarder.cc
  signal_monitor.cc
  top.cc
  trace.cc)
target_link_libraries(stepscope_cli
  PUBLIC stepscope_analysis stepscope_server stepscope_terminal stepscope_trace
  PRIVATE ${CMAKE_DL_LIBS})

# The target of the library in collectors/ has the name `stepscope`.
add_executable(stepscope_program main.cc)
set_target_properties(stepscope_program PROPERTIES OUTPUT_NAME stepscope)
target_link_libraries(stepscope_program PRIVATE stepscope_cli CLI11::CLI11 OpenSSL::Crypto)
target_link_options(stepscope_program PRIVATE -static-libstdc++ -static-libgcc)
# CLI11 is slow to compile at -O2, and is not on a hot path.
stepscope_limit_optimization(main.cc)
