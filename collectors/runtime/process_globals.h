// The objects to which other libraries keep references. A forked child inherits them, and every
// other part of the collector is created again there.
#pragma once

#include "collectors/core/recording/user_metrics.h"
#include "collectors/core/types/name_table.h"
#include "collectors/platform/event_pool.h"
#include "collectors/platform/gpu_runtime.h"
#include "collectors/sources/torch/torch_hooks.h"

namespace stepscope::runtime {

// Every member is thread-safe. Never destroyed.
struct ProcessGlobals {
  // See EventPool for `on_first_event`.
  explicit ProcessGlobals(void (*on_first_event)()) : event_pool(gpu_runtime, on_first_event) {}

  NameTable names;
  platform::GpuRuntime gpu_runtime;
  platform::EventPool event_pool;
  torch::TorchHooks torch_hooks;
  recording::UserMetrics user_metrics;
};

}  // namespace stepscope::runtime
