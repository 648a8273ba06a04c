add_library(stepscope_cupti STATIC
  activity_buffer_pool.cc
  callback_subscriber.cc
  cupti_api.cc
  interposer.cc
  launch_leak.cc
  record_decoder.cc
  tracer.cc)
target_link_libraries(stepscope_cupti
  PUBLIC stepscope_platform stepscope_recording CUDAHeaders::CUDAHeaders
  PRIVATE xxHash::xxhash)
