#include "collectors/sources/cupti/launch_counter.h"

#include <gmock/gmock.h>

namespace stepscope::cupti {
namespace {

uint32_t SimulateCall(LaunchCounter& counter, DriverCallKind kind, bool succeeds = true) {
  const uint32_t number = counter.OnCallBegin(kind, false);
  counter.OnCallEnd(kind, succeeds);
  return number;
}

TEST(LaunchCounter, ExcludesCapturedLaunches) {
  LaunchCounter counter;
  EXPECT_EQ(SimulateCall(counter, DriverCallKind::kLaunch), 1);
  SimulateCall(counter, DriverCallKind::kCaptureBegin);
  EXPECT_EQ(SimulateCall(counter, DriverCallKind::kLaunch), 1);
  EXPECT_EQ(SimulateCall(counter, DriverCallKind::kGraphLaunch), 2);
  SimulateCall(counter, DriverCallKind::kCaptureEnd);
  SimulateCall(counter, DriverCallKind::kGraphInstantiate);
  EXPECT_EQ(SimulateCall(counter, DriverCallKind::kLaunch), 3);
}

TEST(LaunchCounter, CountsOnlyExecutedLaunchesAsMissed) {
  LaunchCounter counter;
  for (const DriverCallKind kind :
       {DriverCallKind::kLaunch, DriverCallKind::kGraphInstantiate, DriverCallKind::kGraphLaunch}) {
    counter.OnCallBegin(kind, true);
  }
  EXPECT_EQ(SimulateCall(counter, DriverCallKind::kLaunch), 3);
  EXPECT_EQ(counter.missed_count(), 2);
}

TEST(LaunchCounter, RecoversFromFailedCaptures) {
  LaunchCounter counter;
  SimulateCall(counter, DriverCallKind::kCaptureBegin, false);
  EXPECT_EQ(SimulateCall(counter, DriverCallKind::kLaunch), 1);
  SimulateCall(counter, DriverCallKind::kCaptureEnd, false);
  EXPECT_EQ(SimulateCall(counter, DriverCallKind::kLaunch), 2);
  SimulateCall(counter, DriverCallKind::kCaptureBegin);
  SimulateCall(counter, DriverCallKind::kCaptureEnd, false);
  EXPECT_EQ(SimulateCall(counter, DriverCallKind::kLaunch), 3);
}

}  // namespace
}  // namespace stepscope::cupti
