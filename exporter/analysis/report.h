// A job's measurements as plain data. The field names are the keys of the JSON report, so they must
// not change. A value that was not measured is absent, never zero.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace stepscope::analysis {

// Statistics of one kind of event, summed over the ranks.
struct DurationStats {
  std::string name;
  double calls = 0;
  std::optional<double> total_seconds;
  std::optional<double> mean_seconds;
  std::optional<double> p50_seconds;
  std::optional<double> p99_seconds;
  std::optional<double> host_seconds;
  std::optional<double> bytes;
};

// Fractions of the time in which the GPU was observed.
struct GpuFractions {
  double compute = 0;
  double exposed_communication = 0;
  double exposed_memcpy = 0;
  double idle = 0;
};

inline constexpr const char* kRunningState = "running";
inline constexpr const char* kFrozenState = "frozen";
inline constexpr const char* kExitedState = "ended";

struct RankReport {
  std::string rank;
  std::string state;  // one of the states above
  std::string phase;
  std::string gpu_model;
  std::optional<double> steps;
  std::optional<DurationStats> step;
  std::optional<double> seconds_since_step;
  std::optional<double> data_wait_share;  // of step time
  // The seconds below are for one GPU: the mean, if the rank has several.
  double observed_seconds = 0;
  double unobserved_seconds = 0;
  std::optional<double> kernels;
  std::optional<double> pageable_copy_seconds;
  std::optional<GpuFractions> gpu;
  // The values above are totals over this many restarts. The JSON key is absent if it is 0.
  uint32_t restarts = 0;
};

struct Finding {
  std::string id;
  std::string summary;
  std::string evidence;
  std::string next_step;
  double share = 0;  // approximate fraction of the job's time
};

// One op's GPU time in two runs.
struct OpDelta {
  std::string name;
  double before_seconds = 0;
  double after_seconds = 0;
};

struct Comparison {
  std::string per;  // the unit: "step", or "kernel" if a run has no steps
  std::optional<double> step_before_seconds;
  std::vector<OpDelta> ops;  // the greatest slowdown first
};

struct JobReport {
  std::string training_job;
  std::vector<RankReport> ranks;
  std::optional<DurationStats> step;
  std::optional<GpuFractions> gpu;
  // The total step count of the ranks whose kernels are in `categories`, `ops` and `kernels`.
  std::optional<double> op_steps;
  // Sorted by descending total, except for `phases`.
  std::vector<DurationStats> phases;
  std::vector<DurationStats> categories;
  std::vector<DurationStats> ops;
  std::vector<DurationStats> kernels;
  std::vector<DurationStats> host_ops;
  std::vector<DurationStats> ranges;
  std::vector<DurationStats> copies;
  std::vector<DurationStats> collectives;
  std::optional<Comparison> comparison;
  std::vector<Finding> findings;  // in descending order of priority
  // Say which processes are missing from the report. The JSON key is absent if there are none.
  std::vector<std::string> notices;
};

}  // namespace stepscope::analysis
