add_library(stepscope_estimation STATIC
  cost_scale.cc
  estimator.cc
  gap_estimator.cc
  gpu_time_accumulator.cc
  step_estimator.cc)
target_link_libraries(stepscope_estimation PUBLIC stepscope_attribution)
