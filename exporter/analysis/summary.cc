#include "exporter/analysis/summary.h"

#include <algorithm>

#include "common/model/label_values.h"
#include "common/model/series_query.h"
#include "exporter/analysis/findings.h"

namespace stepscope::analysis {
namespace {

using Processes = std::span<const Process>;
using SeriesByKey = std::map<std::string, Series>;

std::optional<double> GetValue(const std::optional<Series>& series) {
  return series ? std::optional(series->value) : std::nullopt;
}

std::optional<double> FindValue(const SeriesByKey& sums, std::string_view key) {
  const auto found = sums.find(std::string(key));
  return found == sums.end() ? std::nullopt : std::optional(found->second.value);
}

std::optional<DurationStats> MakeRow(const std::string& name,
                                     const std::optional<Series>& durations) {
  const double calls = durations ? GetSampleCount(*durations) : 0;
  if (!durations || calls == 0) return std::nullopt;
  return DurationStats{name,
                       calls,
                       durations->value,
                       durations->value / calls,
                       EstimateQuantile(*durations, 0.5),
                       EstimateQuantile(*durations, 0.99)};
}

std::vector<DurationStats> MakeRows(const SeriesByKey& durations) {
  std::vector<DurationStats> rows;
  for (const auto& [name, series] : durations) {
    if (const auto row = MakeRow(name, series); row && !name.empty()) rows.push_back(*row);
  }
  std::ranges::stable_sort(rows, std::greater(), &DurationStats::total_seconds);
  return rows;
}

std::vector<DurationStats> AddColumn(std::vector<DurationStats> rows,
                                     std::optional<double> DurationStats::* column,
                                     const SeriesByKey& values) {
  for (DurationStats& row : rows) row.*column = FindValue(values, row.name);
  return rows;
}

std::vector<DurationStats> SummarizePhases(Processes processes) {
  const SeriesByKey durations = SumBy(processes, Metric::kPhaseDuration, {"phase"});
  std::vector<DurationStats> rows;
  for (const std::string_view label : kPhaseLabels) {
    const std::string phase(label);
    if (phase == kPhaseLabels[ToIndex(Phase::kNone)] || !durations.contains(phase)) continue;
    if (const auto row = MakeRow(phase, durations.at(phase))) rows.push_back(*row);
  }
  return rows;
}

// Call counts are exact, including calls whose kernels were not traced.
std::vector<DurationStats> SummarizeCollectives(Processes processes) {
  const auto sum = [&](Metric metric) { return SumBy(processes, metric, {"collective"}); };
  std::vector<DurationStats> rows = MakeRows(sum(Metric::kCollectiveDuration));
  for (const auto& [name, calls] : sum(Metric::kCollectives)) {
    if (calls.value == 0) continue;
    const auto timed = std::ranges::find(rows, name, &DurationStats::name);
    (timed == rows.end() ? rows.emplace_back(DurationStats{name}) : *timed).calls = calls.value;
  }
  return AddColumn(rows, &DurationStats::bytes, sum(Metric::kCollectiveBytes));
}

struct GpuTime {
  double observed = 0;
  double unobserved = 0;
  std::optional<GpuFractions> fractions;
};

GpuTime SummarizeGpuTime(Processes processes) {
  using enum GpuState;
  const SeriesByKey states = SumBy(processes, Metric::kGpuTime, {"state"});
  const auto seconds_in = [&](GpuState state) {
    return FindValue(states, kGpuStateLabels[ToIndex(state)]).value_or(0);
  };
  const double observed = seconds_in(kCompute) + seconds_in(kExposedCommunication) +
                          seconds_in(kExposedMemcpy) + seconds_in(kIdle);
  if (observed == 0) return {0, seconds_in(kUnobserved)};
  return {
      observed, seconds_in(kUnobserved),
      GpuFractions{seconds_in(kCompute) / observed, seconds_in(kExposedCommunication) / observed,
                   seconds_in(kExposedMemcpy) / observed, seconds_in(kIdle) / observed}};
}

void AddGpuMetrics(Processes rank_processes, RankReport& rank) {
  const double gpu_count =
      std::max<double>(1, SumBy(rank_processes, Metric::kGpuTime, {"UUID"}).size());
  const GpuTime time = SummarizeGpuTime(rank_processes);
  rank.observed_seconds = time.observed / gpu_count;
  rank.unobserved_seconds = time.unobserved / gpu_count;
  rank.gpu = time.fractions;
  if (const auto kernels = SumSeries(rank_processes, Metric::kKernelDuration)) {
    rank.kernels = GetSampleCount(*kernels) / gpu_count;
  }
  if (const auto copy_seconds =
          FindValue(SumBy(rank_processes, Metric::kMemcpyDuration, {"host_memory"}),
                    kHostMemoryLabels[ToIndex(HostMemory::kPageable)])) {
    rank.pageable_copy_seconds = *copy_seconds / gpu_count;
  }
  if (const auto info = SumSeries(rank_processes, Metric::kProcessInfo)) {
    rank.gpu_model = GetLabel(*info, "gpu_model");
  }
}

RankReport SummarizeRank(const Process& process, double now) {
  const Processes rank_processes(&process, 1);
  const double seconds_since_update =
      now - static_cast<double>(process.snapshot.updated_unix_ns) / 1e9;
  RankReport rank{.rank = process.rank,
                  .state = kExitedState,
                  .steps = GetValue(SumSeries(rank_processes, Metric::kSteps)),
                  .step = MakeRow("step", SumSeries(rank_processes, Metric::kStepDuration))};
  if (process.alive) {
    rank.state = seconds_since_update > kFrozenTimeout.count() ? kFrozenState : kRunningState;
    for (const auto& [phase, active] : SumBy(rank_processes, Metric::kPhaseActive, {"phase"})) {
      if (active.value != 0) rank.phase = phase;
    }
    if (const auto end = GetValue(SumSeries(rank_processes, Metric::kStepEndTimestamp))) {
      rank.seconds_since_step = std::max(0.0, now - *end);
    }
  }
  const auto data_wait = FindValue(SumBy(rank_processes, Metric::kPhaseDuration, {"phase"}),
                                   kPhaseLabels[ToIndex(Phase::kData)]);
  if (data_wait && rank.step && rank.step->total_seconds > 0) {
    rank.data_wait_share = *data_wait / *rank.step->total_seconds;
  }
  rank.restarts = GetRestartCount(process);
  AddGpuMetrics(rank_processes, rank);
  return rank;
}

}  // namespace

JobReport SummarizeJob(const store::Job& job, std::chrono::system_clock::time_point now) {
  const Processes processes = job.processes;
  const SeriesByKey host_ops = SumBy(processes, Metric::kOpHostDuration, {"op"});
  const auto copies = [&](Metric metric) {
    return SumBy(processes, metric, {"kind", "host_memory"});
  };
  const auto kernels_by = [&](std::string_view label) {
    return MakeRows(SumBy(processes, Metric::kKernelDuration, {label}));
  };
  JobReport report{.training_job = job.name,
                   .step = MakeRow("step", SumSeries(processes, Metric::kStepDuration)),
                   .gpu = SummarizeGpuTime(processes).fractions,
                   .phases = SummarizePhases(processes),
                   .categories = kernels_by("category"),
                   .ops = AddColumn(kernels_by("op"), &DurationStats::host_seconds, host_ops),
                   .kernels = kernels_by("kernel"),
                   .host_ops = MakeRows(host_ops),
                   .ranges = MakeRows(SumBy(processes, Metric::kRangeDuration, {"range"})),
                   .copies = AddColumn(MakeRows(copies(Metric::kMemcpyDuration)),
                                       &DurationStats::bytes, copies(Metric::kMemcpySize)),
                   .collectives = SummarizeCollectives(processes),
                   .notices = job.notices};
  for (const Process& process : processes) {
    const RankReport& rank = report.ranks.emplace_back(
        SummarizeRank(process, std::chrono::duration<double>(now.time_since_epoch()).count()));
    if (rank.kernels && rank.steps > 0) report.op_steps = report.op_steps.value_or(0) + *rank.steps;
  }
  report.findings = DetectFindings(report);
  return report;
}

}  // namespace stepscope::analysis
