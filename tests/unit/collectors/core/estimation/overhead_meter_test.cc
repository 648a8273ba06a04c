#include "collectors/core/estimation/overhead_meter.h"

#include <gtest/gtest.h>

namespace stepscope::estimation {
namespace {

TEST(OverheadMeter, RatioIsOneOnceTheCostReachesWallTime) {
  OverheadMeter meter;
  EXPECT_EQ(meter.GetRatio(), 0);
  meter.AddCost(1);
  meter.AddWallTime(1);
  EXPECT_EQ(meter.GetRatio(), 1);
  meter.AddCost(5);
  EXPECT_EQ(meter.GetRatio(), 1);
}

}  // namespace
}  // namespace stepscope::estimation
