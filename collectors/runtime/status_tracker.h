// Queries the sources and the recorder for the process's status.
#pragma once

#include <atomic>

#include "collectors/core/metrics/aggregator.h"
#include "collectors/runtime/gpu_sources.h"
#include "collectors/runtime/op_events_selector.h"
#include "collectors/runtime/process_status.h"
#include "common/base/debug_assert.h"

namespace stepscope::runtime {

// For the background thread, except for MarkCuptiAttached().
class StatusTracker {
 public:
  StatusTracker(ProcessGlobals& globals, GpuSources& sources, recording::Recorder& recorder,
                const metrics::Aggregator& aggregator, OpEventsSelector& op_events)
      : globals_(globals),
        sources_(sources),
        recorder_(recorder),
        aggregator_(aggregator),
        op_events_(op_events) {}

  void MarkCuptiAttached() { cupti_attached_ = true; }
  // Updates the fields of `status` that describe the loop, the GPUs and the sources, and writes
  // each change to the debug log.
  void UpdateStatus(ProcessStatus& status);

 private:
  void AddNewGpus(std::map<uint8_t, Gpu>& gpus);

  ProcessGlobals& globals_;
  GpuSources& sources_;
  recording::Recorder& recorder_;
  const metrics::Aggregator& aggregator_;
  OpEventsSelector& op_events_;
  std::atomic<bool> cupti_attached_ = false;

  ThreadChecker background_thread_;
  bool is_first_update_ = true;
};

}  // namespace stepscope::runtime
