#include "collectors/runtime/resolved_settings.h"

namespace stepscope::runtime {

ResolvedSettings ResolveSettings(const CollectorConfig& config) {
  const bool collects_all = config.collection == Collection::kAll;
  const bool collects_gpu = collects_all || config.collection == Collection::kGpu;
  const bool collects_host = collects_all || config.collection == Collection::kHost;
  const bool exports_op_times = collects_all && config.detail != Detail::kCategory;
  return {.attach_cupti = config.cupti,
          .trace_with_cupti = config.cupti && collects_gpu,
          .torch_hooks = config.torch,
          .torch_ops_in_windows = collects_host,
          .nvtx = config.nvtx,
          .range_gate = collects_host || config.markers != Markers{},
          .op_events = exports_op_times ? config.op_events : OpEvents::kOff,
          .synchronous_op_events = config.op_events == OpEvents::kSynchronous};
}

}  // namespace stepscope::runtime
