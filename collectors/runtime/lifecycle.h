// Starts the process's single collector, and handles fork and exit. All functions are thread-safe.
#pragma once

#include "collectors/runtime/collector.h"
#include "collectors/runtime/process_globals.h"

namespace stepscope::runtime {

// The first call also reads STEPSCOPE_LOG_LEVEL and registers the fork handlers.
ProcessGlobals& GetProcessGlobals();

// Starts the collector unless it is running, and attaches it to the loaded framework.
Collector& StartCollector();
// Also attaches it to CUDA. Call it when CUDA initializes or is about to.
Collector& StartCollectorForCuda();
// Returns null unless the collector was started in this process, as opposed to its parent.
Collector* GetRunningCollector();

}  // namespace stepscope::runtime
