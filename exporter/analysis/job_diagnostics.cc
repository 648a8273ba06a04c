#include "exporter/analysis/job_diagnostics.h"

#include <algorithm>
#include <array>
#include <format>

#include "common/base/units.h"
#include "common/model/collector_state.h"
#include "common/model/label_values.h"
#include "common/model/series_query.h"
#include "exporter/analysis/summary.h"

namespace stepscope::analysis {
namespace {

using enum Diagnostic::Severity;

struct Advice {
  std::optional<CollectorId> collector;  // std::nullopt matches every collector
  StateReason reason;
  Diagnostic::Severity severity;
  std::string_view text;
};

constexpr auto kAdvice = std::to_array<Advice>({
    {std::nullopt, StateReason::kSettings, kNote, "It is disabled in the settings."},
    {CollectorId::kCupti, StateReason::kLibraryNotFound, kProblem,
     "Put the directory of the job's libcupti.so on its LD_LIBRARY_PATH."},
    {CollectorId::kCupti, StateReason::kUnsupportedVersion, kProblem,
     "Give the job CUPTI from CUDA 12.1 to 13. For 13.0, it must be Update 1 or later."},
    {CollectorId::kCupti, StateReason::kOtherTool, kProblem,
     "Another profiler has CUPTI. Run the job without it."},
    {CollectorId::kCupti, StateReason::kDetached, kProblem,
     "Another profiler shut CUPTI down. Restart the job, with TEARDOWN_CUPTI=0 for PyTorch's."},
    {CollectorId::kCupti, StateReason::kNoPermission, kProblem,
     "The driver denies profiling to this user. See NVreg_RestrictProfilingToAdminUsers."},
    {CollectorId::kCupti, StateReason::kCallFailed, kProblem,
     "Check that CUPTI is no newer than the driver."},
    {CollectorId::kCupti, StateReason::kOffAtStart, kProblem,
     "It was off when CUDA started. Restart the job."},
    {CollectorId::kCupti, StateReason::kCudaNotStarted, kNote, "The job has not used a GPU yet."},
    {CollectorId::kCupti, StateReason::kProfiler, kNote,
     "Tracing resumes when the job's own profiler stops."},
    {CollectorId::kCupti, StateReason::kAmdGpu, kNote,
     "On AMD GPUs ops are timed with events, and kernels are not seen."},
    {CollectorId::kOpEvents, StateReason::kCuptiActive, kOk, "not needed while CUPTI traces."},
    {CollectorId::kOpEvents, StateReason::kNoGpu, kOk, "not needed without a GPU."},
    {CollectorId::kTorch, StateReason::kNotLoaded, kNote,
     "The job does not use PyTorch, so ops have their kernels' names."},
    {CollectorId::kTorch, StateReason::kUnsupportedVersion, kProblem,
     "Use PyTorch 2.1 to 2.14, or mark the steps with stepscope_step(). For a later version, "
     "upgrade stepscope or set STEPSCOPE_ALLOW_UNTESTED_TORCH=1."},
    {CollectorId::kNvtx, StateReason::kNotUsed, kNote,
     "Nothing has used NVTX yet, or the job started without NVTX_INJECTION64_PATH."},
    {CollectorId::kSteps, StateReason::kNoSource, kProblem,
     "No optimizer step has been seen. If the job is past its start-up, call stepscope_step() "
     "after each step, or set markers.step_end."},
    {CollectorId::kSteps, StateReason::kMarkerNotSeen, kProblem,
     "Check the names under `markers` in the settings."},
    {CollectorId::kSteps, StateReason::kCapturedStep, kProblem,
     "The step is replayed as a CUDA graph. Call stepscope_step() after each replay."},
    {CollectorId::kSteps, StateReason::kAmbiguous, kProblem,
     "The loop has no clear end. Call stepscope_step() after each step, or set markers.step_end."},
    {CollectorId::kCollectives, StateReason::kNoneSeen, kOk, "no NCCL call so far."},
    {CollectorId::kCollectives, StateReason::kGraphReplay, kNote,
     "NCCL calls in a CUDA graph can't be counted."},
});

constexpr std::array<std::string_view, kSkipReasonNames.size()> kSkipAdvice = {
    "They are corrupt; delete them.",
    "They are links or special files; delete them.",
    "Use one version of stepscope for the library and the program.",
    "The directory exceeds the read limit of a scrape; use one directory per job.",
    "This user may not read them.",
};

Diagnostic CheckCollector(const Series& state, const std::string& ranks) {
  const std::string& collector = GetLabel(state, "collector");
  const std::string& reason = GetLabel(state, "reason");
  const std::string description =
      std::format("{}: {} on {}", collector, GetLabel(state, "state"), ranks);
  if (GetLabel(state, "state") == kAvailabilityLabels[ToIndex(Availability::kActive)]) {
    return {kOk, description + "."};
  }
  const auto advice = std::ranges::find_if(kAdvice, [&](const Advice& entry) {
    return kStateReasonLabels[ToIndex(entry.reason)] == reason &&
           (!entry.collector || kCollectorLabels[ToIndex(*entry.collector)] == collector);
  });
  if (advice == kAdvice.end()) return {kNote, std::format("{} ({}).", description, reason)};
  if (advice->severity == kOk) return {kOk, std::format("{}: {}", collector, advice->text)};
  return {advice->severity, std::format("{} ({}). {}", description, reason, advice->text)};
}

// Ranks in the same state are reported in one diagnostic.
void CheckCollectors(const store::Job& job, Diagnostics& diagnostics) {
  std::map<std::vector<std::string>, std::vector<std::string>> ranks_by_labels;
  for (const Process& process : job.processes) {
    for (const Series& series : process.snapshot.series) {
      if (series.metric != Metric::kCollectorState) continue;
      ranks_by_labels[series.labels].push_back(process.rank);
    }
  }
  for (const auto& [labels, ranks] : ranks_by_labels) {
    std::string rank_list = "rank " + ranks.front();
    if (ranks.size() > 1) rank_list += std::format(" and {} more", ranks.size() - 1);
    if (ranks.size() == job.processes.size()) rank_list = "every rank";
    diagnostics.push_back(CheckCollector({Metric::kCollectorState, labels}, rank_list));
  }
}

void CheckJob(const store::Job& job, Diagnostics& diagnostics) {
  const auto running_count = std::ranges::count(job.processes, true, &Process::alive);
  diagnostics.push_back({running_count == std::ssize(job.processes) ? kOk : kNote,
                         std::format("Job {}: {} running, {} ended.", job.name, running_count,
                                     std::ssize(job.processes) - running_count)});
  for (const RankReport& rank : SummarizeJob(job).ranks) {
    if (rank.state != kFrozenState) continue;
    diagnostics.push_back(
        {kProblem, std::format("Rank {} is alive, but has published nothing for over "
                               "{} s. It is stopped, or its directory's volume is full.",
                               rank.rank, kFrozenTimeout.count())});
  }
  CheckCollectors(job, diagnostics);
  for (const auto& [reason, dropped] : SumBy(job.processes, Metric::kDroppedRecords, {"reason"})) {
    if (dropped.value == 0) continue;
    diagnostics.push_back(
        {kNote, std::format("Records dropped: {} ({}).", FormatCount(dropped.value), reason)});
  }
}

}  // namespace

void CheckJobs(const JobList& job_list, Diagnostics& diagnostics) {
  for (size_t i = 0; i < job_list.skipped.size(); ++i) {
    if (job_list.skipped[i] == 0) continue;
    diagnostics.push_back(
        {kProblem, std::format("Segment files skipped: {} ({}). {}", job_list.skipped[i],
                               kSkipReasonNames[i], kSkipAdvice[i])});
  }
  if (job_list.jobs.empty()) {
    diagnostics.push_back(
        {kProblem,
         "No job is publishing. One shows up a second after it first uses a GPU. If "
         "yours has, run `stepscope doctor --pid PID` on a training process."});
  }
  for (const store::Job& job : job_list.jobs) CheckJob(job, diagnostics);
}

}  // namespace stepscope::analysis
