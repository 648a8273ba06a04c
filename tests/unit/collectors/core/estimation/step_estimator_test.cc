#include "collectors/core/estimation/step_estimator.h"

#include <gtest/gtest.h>

namespace stepscope::estimation {
namespace {

// Returns an op's extrapolated seconds per step, after it took 3 ms at startup and 1 ms in a
// window.
double ExtrapolateAfterOneWindow(double timed_ops) {
  const SeriesKey op{Metric::kOpStreamDuration};
  CostScale cost_scale;
  StepEstimator estimator(cost_scale);
  StepEstimator::Step step{.duration = 40ms};
  SeriesMap earlier_output;
  const auto add_traced_step = [&](double seconds) {
    WindowProfile profile{.work = {.timed_ops = timed_ops}};
    profile.series[op].Observe(seconds);
    estimator.AddTracedStep(step, profile, earlier_output);
  };
  for (; step.number < 50; ++step.number) add_traced_step(3e-3);
  for (; step.number < 100; ++step.number) estimator.AddUntracedStep(step);
  add_traced_step(1e-3);

  SeriesMap extrapolated;
  estimator.AddUntracedStep(step);
  estimator.FlushSeries(extrapolated);
  return extrapolated[op].sum();
}

TEST(StepEstimator, OneWindowReplacesTheEventTimedStartupSamples) {
  EXPECT_DOUBLE_EQ(ExtrapolateAfterOneWindow(1), 1e-3);
}

TEST(StepEstimator, OtherStartupSamplesAreAveragedWithTheWindow) {
  EXPECT_DOUBLE_EQ(ExtrapolateAfterOneWindow(0), 2.5e-3);
}

}  // namespace
}  // namespace stepscope::estimation
