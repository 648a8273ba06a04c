add_library(stepscope_runtime STATIC
  background_thread.cc
  collector.cc
  identity.cc
  identity_cache.cc
  library_scanner.cc
  lifecycle.cc
  op_events_selector.cc
  pipeline_feeder.cc
  publisher.cc
  range_gate.cc
  resolved_settings.cc
  settings_applier.cc
  snapshot_builder.cc
  source_backend.cc
  status_tracker.cc
  trace_service.cc
  versions.cc)
target_link_libraries(stepscope_runtime PUBLIC
  stepscope_cupti stepscope_ipc stepscope_metrics stepscope_nvtx stepscope_timers stepscope_torch
  Threads::Threads)
