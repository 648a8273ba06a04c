stepscope_add_unit_tests(platform_test
  SOURCES event_pool_test.cc gpu_runtime_test.cc shared_library_test.cc symbol_hook_test.cc
  LIBRARIES stepscope_platform fake_cuda)
