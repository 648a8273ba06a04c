#pragma once

#include <array>
#include <deque>
#include <optional>
#include <span>

#include "collectors/core/estimation/cost_scale.h"
#include "collectors/core/types/gpu_record.h"
#include "collectors/core/types/window_profile.h"
#include "collectors/core/types/workload_stats.h"

namespace stepscope::estimation {

// Extrapolates the work in the gaps between timed windows. Background thread only.
//
// The launch counter keeps counting while tracing is paused, so the first record after a gap gives
// the gap's launch count. Each launch is extrapolated as the mean launch of recent windows. Unlike
// a rate per second, this is unbiased by the tracing overhead in windows, and is zero for a stalled
// job. The launches that a window missed are counted with the preceding gap.
class GapEstimator {
 public:
  struct Estimate {
    WindowProfile profile;
    Duration duration{};  // the wall time of the gaps
    bool known = false;   // whether their launch count is known
  };

  explicit GapEstimator(CostScale& cost_scale) : cost_scale_(cost_scale) {}

  void AddGap(Duration duration);

  // Call it for every traced interval. Sets `profile.work.launch_calls`. `is_sample` applies only
  // outside regular steps. Returns the estimate for the preceding gaps, or std::nullopt if there
  // are none or their launch count is still unknown.
  std::optional<Estimate> AddTracedInterval(std::span<const GpuRecord> records, Duration duration,
                                            WindowProfile& profile, bool is_sample);

  // Estimates the gaps that are pending at the job's exit. `launch_count` is cumulative.
  Estimate EstimateFinalGaps(int64_t launch_count);

  // Ends a period without steps. Returns the duration of the pending gaps, which stay unobserved.
  Duration Reset();

  void FillWorkloadStats(WorkloadStats& workload) const;

 private:
  struct Sample {
    WindowProfile profile;
    Duration duration;
  };

  struct Rate {
    double half_life_seconds;
    WorkCounts work;
    double seconds = 0;

    double GetTracingFraction() const { return work.PredictTracingSeconds() / seconds; }
  };

  void MeasureCost(std::span<const GpuRecord> records, const WorkCounts& work,
                   double missed_call_count, double untraced_call_count);
  Estimate EstimateGaps(std::optional<double> untraced_call_count);
  void RecordRate(const WorkCounts& work, Duration duration);

  CostScale& cost_scale_;
  std::deque<Sample> samples_;
  Duration gap_duration_{};
  Duration gpu_gap_duration_{};  // before the latest records
  TimePoint last_start_;
  bool has_pending_gap_ = false;
  std::optional<int64_t> last_launch_number_;
  double calls_per_launch_ = 1;  // higher if the counter includes calls that launch nothing
  // The higher rate applies, so that the window frequency falls quickly when a job resumes after a
  // pause, and rises slowly.
  std::array<Rate, 2> rates_{Rate{2}, Rate{0.25}};
};

}  // namespace stepscope::estimation
