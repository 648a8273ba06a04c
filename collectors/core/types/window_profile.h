// The measurements of a traced interval, and the model of what tracing costs.
#pragma once

#include <algorithm>

#include "collectors/core/types/busy_seconds.h"
#include "collectors/core/types/series_map.h"

namespace stepscope::inline types {

// The costs in this file were fitted to measurements on an H100 and an H200 with CUPTI 13, and the
// cost per op to tests/benchmark/op_hooks.py. CostScale calibrates the window costs for each job.
inline constexpr double kWindowCostSeconds = 200e-6;

struct WorkCounts {
  double eager_records = 0;
  double graph_records = 0;
  double ops = 0;
  double timed_ops = 0;
  double launch_calls = 0;  // the increase of the launch counter

  double GetRecordCount() const { return eager_records + graph_records; }
  // Returns the time that tracing this work adds to the job.
  double PredictTracingSeconds() const {
    return eager_records * 1.5e-6 + graph_records * 0.5e-6 + ops * 1.3e-6 + timed_ops * 6e-6;
  }
  // Returns the time that CUPTI adds while paused. An eager launch costs host time, which delays
  // the job only in the `idle_fraction` in which the GPU waits for the host. In a tight loop of
  // launches the caches stay warm, which limits the cost to 15% of `wall_seconds`.
  double PredictPausedSeconds(double wall_seconds, double idle_fraction) const {
    return std::min(eager_records * 2.5e-6, 0.15 * wall_seconds) * idle_fraction +
           graph_records * 0.055e-6;
  }

  void Add(const WorkCounts& other, double weight) {
    eager_records += other.eager_records * weight;
    graph_records += other.graph_records * weight;
    ops += other.ops * weight;
    timed_ops += other.timed_ops * weight;
    launch_calls += other.launch_calls * weight;
  }
};

struct WindowProfile {
  SeriesMap series;
  BusyByDevice busy;
  WorkCounts work;

  void Add(const WindowProfile& other, double weight) {
    MergeSeries(other.series, weight, series);
    MergeBusySeconds(other.busy, weight, busy);
    work.Add(other.work, weight);
  }
};

}  // namespace stepscope::inline types
