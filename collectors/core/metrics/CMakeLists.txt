add_library(stepscope_metrics STATIC
  aggregator.cc
  capped_series_store.cc
  metric_accumulator.cc
  series_labels.cc
  step_times.cc)
target_link_libraries(stepscope_metrics PUBLIC stepscope_estimation)
