stepscope_add_unit_tests(core_test
  SOURCES graph_test.cc parts_test.cc simulation_test.cc step_estimator_test.cc
  LIBRARIES stepscope_metrics stepscope_recording)
