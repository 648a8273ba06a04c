stepscope_add_unit_tests(config_test
  SOURCES
    config_reloader_test.cc
    settings_test.cc
    values_test.cc
    yaml_file_test.cc
  LIBRARIES stepscope_config stepscope_ipc)
