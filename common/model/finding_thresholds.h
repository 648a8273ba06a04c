// The thresholds at which a report emits each finding. finding_thresholds_test.cc checks the
// documentation and the alert rules against them.
#pragma once

namespace stepscope::inline model {

inline constexpr int kMinStepsForFindings = 10;

// Fractions of a rank's time.
inline constexpr double kStarvedByInputFraction = 0.1;
inline constexpr double kPageableCopiesFraction = 0.1;
inline constexpr double kStragglerFraction = 0.1;
inline constexpr double kExposedCommunicationFraction = 0.2;
inline constexpr double kIdleGpuFraction = 0.3;

// A framework takes 10 to 50 us of host time per launch, so longer gaps have another cause.
inline constexpr double kMaxLaunchGapSeconds = 100e-6;

// slower_op requires both: the op's relative growth, and that growth as a fraction of all kernel
// time.
inline constexpr double kSlowerOpGrowth = 0.1;
inline constexpr double kSlowerOpKernelTimeFraction = 0.02;

// The default of the StepscopeInputStarved alert, which is higher than the finding's threshold.
inline constexpr double kInputStarvedAlertFraction = 0.2;

}  // namespace stepscope::inline model
