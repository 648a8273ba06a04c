// Everything in a snapshot that does not come from the aggregator.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "collectors/core/recording/recorder.h"
#include "collectors/core/types/gpu.h"
#include "collectors/runtime/identity.h"
#include "collectors/runtime/versions.h"
#include "common/model/collector_config.h"
#include "common/model/collector_state.h"
#include "common/model/snapshot.h"

namespace stepscope::runtime {

struct ProcessStatus {
  const CollectorState& GetState(CollectorId id) const { return states[ToIndex(id)]; }

  Identity identity;
  TimePoint start_time;
  CollectorConfig config;
  recording::TrainingLoopStatus loop;
  std::map<uint8_t, Gpu> gpus;                                 // by device index
  std::array<CollectorState, kCollectorLabels.size()> states;  // indexed by CollectorId
  bool saw_xla = false;
  Versions versions;
  std::string cupti_version;
  std::string driver_version;
  uint64_t dropped_host_event_count = 0;
  std::vector<Series> user_series;
};

}  // namespace stepscope::runtime
