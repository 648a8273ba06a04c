#include "collectors/runtime/settings_applier.h"

#include "collectors/runtime/range_gate.h"
#include "collectors/runtime/resolved_settings.h"
#include "collectors/sources/nvtx/nvtx_source.h"
#include "common/base/log.h"
#include "common/ipc/directory.h"

namespace stepscope::runtime {

void SettingsApplier::Load() {
  std::optional<CollectorConfig> config;
  if (const std::error_code error = ipc::PrepareDirectory(directory_)) {
    LogDebug("cannot use the directory {}: {}", directory_, error.message());
  } else {
    config = ipc::ReadControlFile(directory_);
  }
  if (!config) LogDebug("no valid control file in {}; using the default settings", directory_);
  ApplyConfig(config.value_or(CollectorConfig{}));
}

void SettingsApplier::Reload() {
  background_thread_.Check();
  const std::optional<CollectorConfig> config = control_file_.ReadIfChanged(directory_);
  if (config && *config != config_) ApplyConfig(*config);
}

void SettingsApplier::ApplyConfig(const CollectorConfig& config) {
  const ResolvedSettings settings = ResolveSettings(config);
  LogDebug(
      "settings: overhead_budget={} max_op_series={} attach_cupti={} trace_with_cupti={} "
      "torch_hooks={} torch_ops_in_windows={} nvtx={} range_gate={} synchronous_op_events={}",
      config.overhead_budget, config.max_op_series, settings.attach_cupti,
      settings.trace_with_cupti, settings.torch_hooks, settings.torch_ops_in_windows, settings.nvtx,
      settings.range_gate, settings.synchronous_op_events);
  if (const Markers& markers = config.markers; markers != Markers{}) {
    LogDebug("markers: step_start={} forward_start={} backward_start={} step_end={}",
             markers.step_start, markers.forward_start, markers.backward_start, markers.step_end);
  }
  config_ = config;
  attach_cupti_ = settings.attach_cupti;
  sources_.tracer.SetAllowed(settings.trace_with_cupti);
  globals_.torch_hooks.SetAllowed(settings.torch_hooks, settings.torch_ops_in_windows);
  SetRangeGateEnabled(settings.range_gate);
  nvtx::SetAllowed(settings.nvtx);
  recorder_.Configure(config);
  aggregator_.Configure(config);
  globals_.user_metrics.SetDistributionBounds(config.distribution_bounds);
  sources_.op_timer.set_synchronous(settings.synchronous_op_events);
  op_events_.SetMode(settings.op_events);
  op_events_.Update();
}

}  // namespace stepscope::runtime
