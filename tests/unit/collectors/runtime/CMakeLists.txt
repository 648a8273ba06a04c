stepscope_add_unit_tests(runtime_test
  SOURCES
    background_thread_test.cc
    identity_test.cc
    range_gate_test.cc
    resolved_settings_test.cc
    snapshot_builder_test.cc
  LIBRARIES stepscope_runtime)
