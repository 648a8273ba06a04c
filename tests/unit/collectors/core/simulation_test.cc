#include <gtest/gtest.h>

#include <random>

#include "common/model/histogram_buckets.h"
#include "tests/unit/collectors/core/simulated_job.h"

namespace stepscope {
namespace {

using enum recording::LoopEvent::Type;

double ComputeQuantile(const Series& histogram, double quantile) {
  double remaining = 0;
  for (const Bucket& bucket : histogram.buckets) remaining += bucket.count * quantile;
  for (const Bucket& bucket : histogram.buckets) {
    remaining -= bucket.count;
    if (remaining <= 0) return GetBucketUpperBound(bucket.index);
  }
  return 0;
}

double GetGpuSeconds(const SimulatedJob& job, GpuState state) {
  return job.SumMetricByKind(Metric::kGpuTime, state);
}

// Returns the maximum relative error of the kernel time's 5-minute rate, after the first 2 minutes.
double MeasureMaxRateError(double minutes, const std::function<void(SimulatedJob&)>& step) {
  SimulatedJob job;
  std::vector<double> by_second;
  job.on_iteration_end = [&] {
    if (job.GetElapsedSeconds() >= by_second.size())
      by_second.push_back(job.GetEstimatedSeconds("work"));
  };
  while (job.GetElapsedSeconds() < minutes * 60) step(job);
  EXPECT_TRUE(std::ranges::is_sorted(by_second));
  EXPECT_LT(job.SumMetric(Metric::kTracedSeconds), job.GetElapsedSeconds() / 4);
  const double rate = job.GetActualSeconds("work") / job.GetElapsedSeconds();
  double max_error = 0;
  for (size_t second = 120; second + 300 < by_second.size(); ++second) {
    max_error = std::max(max_error,
                         std::abs((by_second[second + 300] - by_second[second]) / 300 / rate - 1));
  }
  std::printf("maximum error of a 5-minute rate: %.2f%%\n", max_error * 100);
  return max_error;
}

// Returns a step whose kernel times vary by 10% from step to step.
std::function<void(SimulatedJob&)> MakeNoisyStep(int kernel_count, Duration duration,
                                                 bool marked = true) {
  return [=, rng = std::mt19937(7)](SimulatedJob& job) mutable {
    job.LaunchKernels("work", kernel_count,
                      duration * std::uniform_int_distribution(95, 105)(rng) / 100);
    if (marked) job.EndStep();
  };
}

TEST(Simulation, RatesAreAccurateForStepsOfTwoMilliseconds) {
  EXPECT_LT(MeasureMaxRateError(8, MakeNoisyStep(200, 10us)), 0.05);
}

TEST(Simulation, RatesAreAccurateForStepsOfThirtySeconds) {
  EXPECT_LT(MeasureMaxRateError(30, MakeNoisyStep(100'000, 300us)), 0.05);
}

TEST(Simulation, RatesAreAccurateWithNoStepSource) {
  EXPECT_LT(MeasureMaxRateError(10, MakeNoisyStep(200, 10us, false)), 0.05);
}

class RecurringWork : public testing::TestWithParam<int> {};

TEST_P(RecurringWork, OneHourTotalsAreAccurate) {
  SimulatedJob job;
  for (int step = 1; job.GetElapsedSeconds() < 3600; ++step) {
    job.LaunchKernels("train", 1000, 100us);
    if (step % 8 == 0) job.LaunchKernels("extra", 500, 100us);
    job.EndStep();
    if (step % 200 == 0) job.LaunchKernels("evaluate", GetParam(), 100us);
  }
  job.Exit();
  for (const char* kernel : {"train", "extra", "evaluate"}) {
    std::printf("%s: %.4f of the actual time\n", kernel,
                job.GetEstimatedSeconds(kernel) / job.GetActualSeconds(kernel));
    EXPECT_NEAR(job.GetEstimatedSeconds(kernel) / job.GetActualSeconds(kernel), 1, 0.05) << kernel;
  }
  EXPECT_NEAR(job.SumMetric(Metric::kGpuTime) / job.GetElapsedSeconds(), 1, 0.001);
}

// Evaluations of 0.5 s, of 3 s, and of more than Scheduler::kContinuousRecordLimit records.
INSTANTIATE_TEST_SUITE_P(Simulation, RecurringWork, testing::Values(5'000, 30'000, 100'000));

TEST(Simulation, ShortProgramIsExact) {
  SimulatedJob job;
  for (int step = 1; step <= 40; ++step) {
    job.LaunchKernels("work", 1000, step * 1us);
    job.EndStep();
  }
  job.LaunchKernels("work", 3, 1ms);
  job.Exit();
  EXPECT_NEAR(job.GetEstimatedSeconds("work"), job.GetActualSeconds("work"), 1e-9);
}

// Costly tracing makes the gaps long, and the job may exit at any point in one, busy or idle.
TEST(Simulation, JobWithNoStepsIsExtrapolatedUntilExit) {
  for (const Duration idle_time : {0ms, 700ms, 3000ms}) {
    for (int tenths = 30; tenths < 200; tenths += 13) {
      SimulatedJob job;
      job.tracing_cost = 20us;
      while (job.GetElapsedSeconds() * 10 < tenths) job.LaunchKernels("work", 200, 10us);
      job.Sleep(idle_time);
      job.Exit();
      EXPECT_NEAR(job.GetEstimatedSeconds("work") / job.GetActualSeconds("work"), 1, 1e-6)
          << tenths << " " << idle_time.count();
      EXPECT_NEAR(job.SumMetric(Metric::kGpuTime), job.GetElapsedSeconds(), 1e-6);
    }
  }
}

TEST(Simulation, MissedLaunchesAreExtrapolated) {
  SimulatedJob job;
  job.tracing_cost = 20us;
  while (job.GetElapsedSeconds() < 5) job.LaunchKernels("work", 200, 10us);
  while (job.GetElapsedSeconds() < 300) {
    job.misses_launches = true;
    job.LaunchKernels("work", 10, 10us);
    job.misses_launches = false;
    job.LaunchKernels("work", 40, 10us);
  }
  job.Exit();
  EXPECT_NEAR(job.GetEstimatedSeconds("work") / job.GetActualSeconds("work"), 1, 1e-4);
}

TEST(Simulation, StalledJobIsNotExtrapolated) {
  SimulatedJob job;
  while (job.GetElapsedSeconds() < 30) MakeNoisyStep(500, 100us)(job);
  job.Sleep(3s);
  const double before = job.GetEstimatedSeconds("work");
  job.Sleep(600s);
  EXPECT_EQ(job.GetEstimatedSeconds("work"), before);
  EXPECT_NEAR(GetGpuSeconds(job, GpuState::kIdle), 602, 2);
}

TEST(Simulation, StepsAreTimedOnTheGpuWhileTheHostRunsAhead) {
  SimulatedJob job;
  job.run_ahead = 10s;
  for (int step = 1; step <= 300; ++step) {
    job.OnLoopEvent(kFetchBegin);
    job.Sleep(step % 10 == 1 ? 0ms : 5ms);
    job.OnLoopEvent(kFetchEnd);
    job.LaunchKernels("work", 100, 1ms);
    job.EndStep();
    if (step % 10 == 0) job.Synchronize();
  }
  job.Exit();
  const Series steps = job.GetHistogram(Metric::kStepDuration);
  EXPECT_NEAR(ComputeQuantile(steps, 0.01), 0.1, 0.005);
  EXPECT_NEAR(ComputeQuantile(steps, 0.99), 0.1, 0.005);
  EXPECT_EQ(job.SumMetricByKind(Metric::kPhaseDuration, Phase::kData), 0);
}

TEST(Simulation, CheckpointIsRecordedWithoutChangingTheMedian) {
  SimulatedJob job;
  for (int step = 1; step <= 600; ++step) {
    job.LaunchKernels("work", 1000, 100us);
    if (step == 300) job.Sleep(60s);
    job.EndStep();
  }
  job.Exit();
  const Series steps = job.GetHistogram(Metric::kStepDuration);
  EXPECT_NEAR(ComputeQuantile(steps, 0.5), 0.1, 0.005);
  EXPECT_NEAR(ComputeQuantile(steps, 0.9999), 60, 3);
  EXPECT_NEAR(job.GetEstimatedSeconds("work") / job.GetActualSeconds("work"), 1, 0.005);
  EXPECT_NEAR(GetGpuSeconds(job, GpuState::kIdle) + GetGpuSeconds(job, GpuState::kUnobserved), 60,
              0.2);
}

TEST(Simulation, LongKernelInAWindowIsCountedOnce) {
  SimulatedJob job;
  for (int step = 1; step <= 2000; ++step) {
    job.LaunchKernels("work", 1000, 100us);
    if (step == 50) job.LaunchKernels("long", 1, 30s);
    job.EndStep();
  }
  job.Exit();
  EXPECT_DOUBLE_EQ(job.GetEstimatedSeconds("long"), 30);
  EXPECT_NEAR(job.GetEstimatedSeconds("work") / job.GetActualSeconds("work"), 1, 0.005);
}

TEST(Simulation, GpuStatesAdvanceWhileAKernelDoesNotFinish) {
  SimulatedJob job;
  for (int step = 0; step < 20; ++step) {
    job.LaunchKernels("work", 100, 100us);
    job.EndStep();
  }
  job.run_ahead = 1h;
  job.LaunchKernels("collective", 1, 100s);
  job.Sleep(40s);
  EXPECT_NEAR(job.SumMetric(Metric::kGpuTime), job.GetElapsedSeconds(), 4);
  EXPECT_LT(GetGpuSeconds(job, GpuState::kIdle), 1);
  job.Exit();
  EXPECT_NEAR(job.SumMetric(Metric::kGpuTime), job.GetElapsedSeconds(), 0.1);
}

TEST(Simulation, SlowTracedStepsDoNotInflateIdleTime) {
  SimulatedJob job;
  job.launch_cost = job.tracing_cost = 20us;
  while (job.GetElapsedSeconds() < 300) {
    job.LaunchKernels("work", 400, 5us);
    job.EndStep();
  }
  job.Exit();
  EXPECT_NEAR(GetGpuSeconds(job, GpuState::kIdle) / job.GetElapsedSeconds(), 0.75, 0.01);
}

class CostlyTracing : public testing::TestWithParam<bool> {};

// The job is launch-bound and its launch rate varies, and tracing costs ten times what is
// predicted.
TEST_P(CostlyTracing, StaysWithinTheBudgetAndIsReported) {
  SimulatedJob job({.overhead_budget = 0.02});
  job.tracing_cost = 15us;
  std::mt19937 rng(3);
  const auto run_until = [&](double seconds) {
    while (job.GetElapsedSeconds() < seconds) {
      job.launch_cost = Duration(std::uniform_int_distribution<int64_t>(27'000, 33'000)(rng));
      job.LaunchKernels("work", 1000, 25us);
      if (GetParam()) job.EndStep();
    }
  };
  run_until(60);
  const double before = job.GetTracingSeconds();
  run_until(360);
  const double overhead = (job.GetTracingSeconds() - before) / 300;
  EXPECT_LT(overhead, 0.022);
  EXPECT_GT(overhead, 0.005);
  // The simulated tracer costs nothing while paused, but the model predicts this cost.
  const double paused = WorkCounts{.eager_records = 1 / 30e-6}.PredictPausedSeconds(1, 1.0 / 6);
  EXPECT_NEAR((job.GetOverheadRatio() - paused) / overhead, 1, 0.3);
}

INSTANTIATE_TEST_SUITE_P(WithStepsOrNot, CostlyTracing, testing::Bool());

TEST(Simulation, WindowFrequencyRecoversAfterAPauseWithNoSteps) {
  SimulatedJob job;
  while (job.GetElapsedSeconds() < 10) job.LaunchKernels("work", 200, 10us);
  job.Sleep(60s);
  while (job.GetElapsedSeconds() < 71) job.LaunchKernels("work", 200, 10us);
  const double before = job.GetTracingSeconds();
  while (job.GetElapsedSeconds() < 74) job.LaunchKernels("work", 200, 10us);
  EXPECT_LT((job.GetTracingSeconds() - before) / 3, 0.0015);
}

TEST(Simulation, WindowSizedForAPauseEndsWhenWorkResumes) {
  for (Duration pause = 5s; pause < 40s; pause += 1300ms) {
    SimulatedJob job;
    const auto work_for = [&](double seconds) {
      for (const double end = job.GetElapsedSeconds() + seconds; job.GetElapsedSeconds() < end;) {
        job.LaunchKernels("work", 200, 10us);
      }
    };
    work_for(5);
    job.Sleep(pause);
    const double before = job.GetTracingSeconds();
    work_for(20);
    // A second of this work, fully traced, costs 0.1 s. The budget allows another 0.02 s.
    EXPECT_LT(job.GetTracingSeconds() - before, 0.07) << ToSeconds(pause);
  }
}

TEST(Simulation, EstimatesContinueWhileYielded) {
  SimulatedJob job;
  for (int step = 1; step <= 1000; ++step) {
    if (step == 400 || step == 700) job.SetYielded(step == 400);
    job.LaunchKernels("work", 1000, 100us);
    job.EndStep();
  }
  job.Exit();
  EXPECT_NEAR(job.GetEstimatedSeconds("work") / job.GetActualSeconds("work"), 1, 0.005);
}

TEST(Simulation, EstimatesTrackAWorkloadChange) {
  SimulatedJob job;
  while (job.GetElapsedSeconds() < 600) {
    job.LaunchKernels(job.GetElapsedSeconds() < 300 ? "early" : "late", 1000, 100us);
    job.EndStep();
  }
  EXPECT_NEAR(job.GetEstimatedSeconds("late") / job.GetActualSeconds("late"), 1, 0.05);
}

}  // namespace
}  // namespace stepscope
