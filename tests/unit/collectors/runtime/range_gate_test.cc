#include "collectors/runtime/range_gate.h"

#include <gmock/gmock.h>

namespace stepscope::runtime {
namespace {

// A single test, because the gate is global and ForceEnableRangeGate() is permanent.
TEST(RangeGate, ChangesGenerationOnEnableAndStaysEnabledWhenForced) {
  SetRangeGateEnabled(true);
  const unsigned first_generation = GetRangeGateGeneration();
  EXPECT_NE(first_generation, 0);
  SetRangeGateEnabled(true);
  EXPECT_EQ(GetRangeGateGeneration(), first_generation);
  SetRangeGateEnabled(false);
  EXPECT_EQ(GetRangeGateGeneration(), 0);
  ForceEnableRangeGate();
  SetRangeGateEnabled(false);
  EXPECT_GT(GetRangeGateGeneration(), first_generation);
}

}  // namespace
}  // namespace stepscope::runtime
