// Derives each source's settings from the user's, which interact.
#pragma once

#include "common/model/collector_config.h"

namespace stepscope::runtime {

struct ResolvedSettings {
  bool attach_cupti = false;  // when CUDA initializes; a later attach is unsafe
  bool trace_with_cupti = false;
  bool torch_hooks = false;
  bool torch_ops_in_windows = false;
  bool nvtx = false;
  bool range_gate = false;
  OpEvents op_events = OpEvents::kOff;  // kOff also if no metric would export the op times
  bool synchronous_op_events = false;
};

ResolvedSettings ResolveSettings(const CollectorConfig& config);

}  // namespace stepscope::runtime
