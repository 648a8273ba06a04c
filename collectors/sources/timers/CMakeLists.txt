add_library(stepscope_timers STATIC
  event_clock.cc
  interval.cc
  op_timer.cc
  timer_queue.cc)
target_link_libraries(stepscope_timers PUBLIC stepscope_platform stepscope_recording)
