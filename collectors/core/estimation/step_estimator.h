#pragma once

#include <array>
#include <bitset>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "collectors/core/estimation/cost_scale.h"
#include "collectors/core/types/window_profile.h"
#include "collectors/core/types/workload_stats.h"

namespace stepscope::estimation {

// Extrapolates each untraced step from the profiles of recently traced steps. Background thread
// only.
//
// Every step's duration is known, traced or not. Steps are classified by the ratio of their
// duration to the median, and each class has its own samples, so a rare long step is neither
// omitted nor multiplied when a window samples it.
class StepEstimator {
 public:
  struct Step {
    uint64_t number = 0;
    Duration duration{};
    bool timed = true;  // if not, `duration` is host time and does not select a class
  };
  struct Extrapolation {
    BusyByDevice busy;
    WorkCounts work;
    // The part of the step's duration that no sample covers.
    Duration uncovered{};
  };

  explicit StepEstimator(CostScale& cost_scale) : cost_scale_(cost_scale) {}

  // Extrapolated series are batched, and are added to `output` at the latest by FlushSeries.
  void AddTracedStep(const Step& step, WindowProfile profile, SeriesMap& output);
  Extrapolation AddUntracedStep(const Step& step);
  // For a partially traced step. Nothing is extrapolated for it.
  void AddIrregularStep(const Step& step);
  void FlushSeries(SeriesMap& output);

  // Call it when a change of configuration or of source invalidates the samples.
  void ClearSamples(SeriesMap& output);

  void FillWorkloadStats(WorkloadStats& workload) const;
  std::vector<StepRecurrence> TakeRecurrences() { return std::exchange(recurrences_, {}); }

 private:
  static constexpr size_t kMedianStepCount = 15;
  static constexpr size_t kClassCount = 8;
  static constexpr size_t kOverrunClass = kClassCount - 1;

  struct Sample {
    WindowProfile profile;
    Duration median_at_sample;
    // Its ops were timed with events in consecutive steps, which can make the host lag the GPU.
    // Its op durations then include waits that untraced steps do not have.
    bool host_was_slowed;
  };
  struct DurationClass {
    std::deque<Sample> samples;
    Extrapolation mean;
    double pending_step_count = 0;
    uint64_t last_sample_window = 0;  // this and the next are values of `window_count_`
    uint64_t next_request_window = 0;
    std::optional<uint64_t> last_step;
    uint64_t period = 0;
  };

  size_t ClassifyStep(const Step& step);
  void DetectRecurrence(size_t index, uint64_t step);
  DurationClass* FindNearestSampledClass(size_t index);

  CostScale& cost_scale_;
  std::array<DurationClass, kClassCount> classes_;
  std::deque<Duration> recent_durations_;
  std::bitset<kMedianStepCount> recently_untraced_;
  Duration median_{};
  uint64_t window_count_ = 0;
  uint64_t sample_count_ = 0;
  std::vector<StepRecurrence> recurrences_;
};

}  // namespace stepscope::estimation
