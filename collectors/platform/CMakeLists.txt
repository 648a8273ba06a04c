add_library(stepscope_platform STATIC
  event_pool.cc
  gpu_functions.cc
  gpu_runtime.cc
  python_interpreter.cc
  shared_library.cc
  symbol_hook.cc)
target_link_libraries(stepscope_platform PUBLIC stepscope_types ${CMAKE_DL_LIBS})
