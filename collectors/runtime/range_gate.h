// Lets the job skip its range and op calls while they would have no effect. Even an empty call into
// a shared library is too expensive for that case, so stepscope.h tests the gate inline.
// All functions are thread-safe and lock-free.
#pragma once

#include <atomic>

#include "collectors/include/stepscope/stepscope.h"

namespace stepscope::runtime {

// Returns 0 while the gate is disabled, and a new number after each time that it is enabled. Either
// end of a range may have been skipped, so a pop matches only a push of the same generation.
inline unsigned GetRangeGateGeneration() {
  return std::atomic_ref(stepscope_range_gate).load(std::memory_order_relaxed);
}

void SetRangeGateEnabled(bool enabled);
// Enables the gate permanently, for a job whose ranges mark steps or phases.
void ForceEnableRangeGate();

}  // namespace stepscope::runtime
