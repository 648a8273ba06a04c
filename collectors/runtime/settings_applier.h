// Reads the control file that the exporter writes, and applies its settings to every part.
#pragma once

#include <atomic>
#include <string>

#include "collectors/core/metrics/aggregator.h"
#include "collectors/runtime/gpu_sources.h"
#include "collectors/runtime/op_events_selector.h"
#include "common/base/debug_assert.h"
#include "common/ipc/control_file.h"

namespace stepscope::runtime {

// Call Load() before the background thread starts. Afterwards only that thread uses the object,
// except for ShouldAttachCupti().
class SettingsApplier {
 public:
  SettingsApplier(std::string directory, ProcessGlobals& globals, GpuSources& sources,
                  recording::Recorder& recorder, metrics::Aggregator& aggregator,
                  OpEventsSelector& op_events)
      : directory_(std::move(directory)),
        globals_(globals),
        sources_(sources),
        recorder_(recorder),
        aggregator_(aggregator),
        op_events_(op_events) {}

  // Applies the control file, or the defaults if it is missing or invalid.
  void Load();
  // Applies the control file if it is valid and has changed.
  void Reload();

  const CollectorConfig& config() const { return config_; }
  bool ShouldAttachCupti() const { return attach_cupti_; }

 private:
  void ApplyConfig(const CollectorConfig& config);

  const std::string directory_;
  ProcessGlobals& globals_;
  GpuSources& sources_;
  recording::Recorder& recorder_;
  metrics::Aggregator& aggregator_;
  OpEventsSelector& op_events_;
  std::atomic<bool> attach_cupti_ = true;

  ThreadChecker background_thread_;
  ipc::ControlFilePoller control_file_;
  CollectorConfig config_;
};

}  // namespace stepscope::runtime
