add_library(stepscope_recording STATIC
  host_events.cc
  module_counter.cc
  recorder.cc
  scheduler.cc
  step_detector.cc
  thread_event_buffer.cc
  update_counter.cc
  user_metrics.cc)
target_link_libraries(stepscope_recording PUBLIC stepscope_types PRIVATE xxHash::xxhash)
