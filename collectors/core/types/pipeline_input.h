#pragma once

#include <vector>

#include "collectors/core/types/gpu_record.h"
#include "collectors/core/types/host_event.h"
#include "collectors/core/types/recorder_output.h"

namespace stepscope::inline types {

// The input of one iteration of the background pipeline.
struct PipelineInput {
  TimePoint now;
  // Fetch these three in this order, so that each covers all the time that the previous one does.
  RecordBatch batch;
  RecorderOutput recorder_output;
  std::vector<HostEvent> host_events;
  bool has_gpu_records = false;  // whether windows produce GPU records
  bool flush = false;            // publish the amounts that are deferred to smooth the rates
  bool is_final = false;         // do not wait for further records or timing events
};

}  // namespace stepscope::inline types
