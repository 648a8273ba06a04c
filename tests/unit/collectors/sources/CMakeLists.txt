stepscope_add_unit_tests(sources_test
  SOURCES
    cupti/activity_buffer_pool_test.cc
    cupti/cupti_api_test.cc
    cupti/graph_registry_test.cc
    cupti/launch_counter_test.cc
    cupti/launch_table_test.cc
    cupti/quiescence_barrier_test.cc
    cupti/record_decoder_test.cc
    nvtx/annotations_test.cc
    timers/interval_test.cc
    timers/timer_queue_test.cc
    torch/host_only_ops_test.cc
    torch/torch_version_test.cc
    torch/training_stream_test.cc
    torch/unwind_hook_test.cc
  LIBRARIES stepscope_cupti stepscope_nvtx stepscope_timers stepscope_torch)
