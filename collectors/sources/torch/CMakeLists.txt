add_library(stepscope_torch STATIC
  layout_check.cc
  op_probe.cc
  torch_hooks.cc
  torch_version.cc
  unwind_hook.cc)
target_link_libraries(stepscope_torch PUBLIC stepscope_platform stepscope_recording)
