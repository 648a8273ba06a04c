#include "collectors/runtime/range_gate.h"

unsigned stepscope_range_gate = 0;

namespace stepscope::runtime {
namespace {

constinit std::atomic<unsigned> g_last_generation = 0;
constinit std::atomic<bool> g_gate_forced = false;

void EnableRangeGate() {
  unsigned disabled = 0;
  std::atomic_ref(stepscope_range_gate).compare_exchange_strong(disabled, ++g_last_generation);
}

}  // namespace

void SetRangeGateEnabled(bool enabled) {
  if (!enabled && !g_gate_forced) std::atomic_ref(stepscope_range_gate).store(0);
  // Reads the flag again, because ForceEnableRangeGate() may have run concurrently.
  if (enabled || g_gate_forced) EnableRangeGate();
}

void ForceEnableRangeGate() {
  if (g_gate_forced && GetRangeGateGeneration() != 0) return;
  g_gate_forced = true;
  EnableRangeGate();
}

}  // namespace stepscope::runtime
