// Implements NVTX as its injection library. Each library that uses NVTX connects separately.
// The callbacks run on the job's threads. All functions are thread-safe and lock-free.
#pragma once

#include "collectors/platform/gpu_runtime.h"
#include "common/model/collector_state.h"

namespace stepscope::nvtx {

using ExportTableGetter = const void* (*)(uint32_t id);

// Installs the callbacks in a client. Returns false if its export table is missing or too small.
// `gpu_runtime` must never be destroyed.
bool ConnectClient(ExportTableGetter get_export_table, const platform::GpuRuntime& gpu_runtime);

void SetAllowed(bool allowed);
CollectorState GetState();
bool HasSeenXla();

}  // namespace stepscope::nvtx
