add_library(stepscope_nvtx STATIC
  annotations.cc
  nvtx_source.cc)
target_link_libraries(stepscope_nvtx
  PUBLIC stepscope_platform stepscope_recording
  PRIVATE CUDAHeaders::CUDAHeaders utf8cpp::utf8cpp)
