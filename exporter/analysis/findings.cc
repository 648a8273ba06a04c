#include "exporter/analysis/findings.h"

#include <algorithm>
#include <format>

#include "common/base/units.h"
#include "common/model/finding_thresholds.h"
#include "common/model/label_values.h"

namespace stepscope::analysis {
namespace {

bool HasSteps(const RankReport& rank) {
  return rank.step && rank.step->calls >= kMinStepsForFindings;
}

bool HasGpuTime(const RankReport& rank) {
  return rank.gpu && rank.observed_seconds >= std::max(1.0, rank.unobserved_seconds);
}

struct RankFraction {
  const RankReport* rank;
  double fraction;
};

// Returns the ranks for which `get_fraction` has a value, in ascending order of that value.
template <typename GetFraction>
std::vector<RankFraction> SortRanksBy(const JobReport& report, GetFraction get_fraction) {
  std::vector<RankFraction> sorted_ranks;
  for (const RankReport& rank : report.ranks) {
    if (const std::optional<double> fraction = get_fraction(rank)) {
      sorted_ranks.push_back({&rank, *fraction});
    }
  }
  std::ranges::stable_sort(sorted_ranks, {}, &RankFraction::fraction);
  return sorted_ranks;
}

std::optional<double> GetDataWaitFraction(const RankReport& rank) {
  return HasSteps(rank) ? rank.data_wait_share : std::nullopt;
}

std::optional<double> GetPageableCopyFraction(const RankReport& rank) {
  if (!HasGpuTime(rank) || !rank.pageable_copy_seconds) return std::nullopt;
  return *rank.pageable_copy_seconds / rank.observed_seconds;
}

std::optional<double> GetCommunicationFraction(const RankReport& rank) {
  return HasGpuTime(rank) ? std::optional(rank.gpu->exposed_communication) : std::nullopt;
}

// Considers only a median step, which excludes start-up and checkpoints, and subtracts data wait.
std::optional<double> GetUnexplainedIdleFraction(const RankReport& rank) {
  if (!HasSteps(rank) || !HasGpuTime(rank) || !rank.steps) return std::nullopt;
  const double step_seconds = rank.step->p50_seconds.value_or(0) * *rank.steps;
  const double busy_seconds =
      rank.observed_seconds * (1 - rank.gpu->idle) + rank.unobserved_seconds;
  if (step_seconds == 0) return std::nullopt;
  return std::min(rank.gpu->idle, 1 - busy_seconds / step_seconds) -
         rank.data_wait_share.value_or(0);
}

std::optional<Finding> DetectInputStarvation(const JobReport& report) {
  const auto sorted_ranks = SortRanksBy(report, GetDataWaitFraction);
  if (sorted_ranks.empty() || sorted_ranks.back().fraction < kStarvedByInputFraction) {
    return std::nullopt;
  }
  const auto [rank, fraction] = sorted_ranks.back();
  return Finding{
      "starved_by_input", "The job is starved by its input.",
      std::format("Rank {} waits for its next batch for {} of its step time, or {} per step.",
                  rank->rank, FormatPercent(fraction),
                  FormatSeconds(fraction * rank->step->mean_seconds.value_or(0))),
      "Raise the loader's num_workers or prefetch_factor, keep its workers alive between "
      "epochs, or move decoding and augmentation out of the loop.",
      fraction};
}

std::optional<Finding> DetectPageableCopies(const JobReport& report) {
  const auto sorted_ranks = SortRanksBy(report, GetPageableCopyFraction);
  if (sorted_ranks.empty() || sorted_ranks.back().fraction < kPageableCopiesFraction) {
    return std::nullopt;
  }
  const auto [rank, fraction] = sorted_ranks.back();
  return Finding{
      "pageable_copies", "Copies of pageable host memory stall the GPU.",
      std::format("They take {} of rank {}'s time.", FormatPercent(fraction), rank->rank),
      "Pin the host tensors (pin_memory=True) and copy with non_blocking=True.", fraction};
}

// The stages of a pipeline do different work, so their waits cannot be compared. Each stage sends
// in every step, whereas a distributed checkpoint makes only a few sends.
bool IsPipelined(const JobReport& report) {
  double step_count = 0;
  for (const RankReport& rank : report.ranks) step_count += rank.steps.value_or(0);
  return std::ranges::any_of(report.collectives, [&](const DurationStats& row) {
    return row.calls >= step_count / 2 &&
           std::ranges::any_of(
               std::array{Collective::kSend, Collective::kRecv, Collective::kSendRecv},
               [&](Collective collective) {
                 return row.name == kCollectiveLabels[ToIndex(collective)];
               });
  });
}

// All ranks of a synchronous job have the same step time, so the straggler is the rank that waits
// least.
std::optional<Finding> DetectStraggler(const JobReport& report) {
  const auto sorted_ranks = SortRanksBy(report, GetCommunicationFraction);
  if (sorted_ranks.size() < 2 || IsPipelined(report)) return std::nullopt;
  const RankFraction slowest = sorted_ranks.front();
  const RankFraction median = sorted_ranks[sorted_ranks.size() / 2];
  if (median.fraction - slowest.fraction < kStragglerFraction) return std::nullopt;
  const GpuFractions& slowest_gpu = *slowest.rank->gpu;
  const GpuFractions& median_gpu = *median.rank->gpu;
  const bool compute_bound =
      slowest_gpu.compute - median_gpu.compute > slowest_gpu.idle - median_gpu.idle;
  return Finding{
      "straggler", std::format("Rank {} is delaying the other ranks.", slowest.rank->rank),
      std::format("Its peers wait in collectives for {} of their time, and it for {}. Its GPU {} "
                  "for {}, and the median rank's for {}.",
                  FormatPercent(median.fraction), FormatPercent(slowest.fraction),
                  compute_bound ? "computes" : "is idle",
                  FormatPercent(compute_bound ? slowest_gpu.compute : slowest_gpu.idle),
                  FormatPercent(compute_bound ? median_gpu.compute : median_gpu.idle)),
      compute_bound
          ? "Check that GPU's clocks and temperature, and whether the rank gets larger batches."
          : "Check that rank's host: its CPU load, its input, and work that only it does.",
      median.fraction - slowest.fraction};
}

std::optional<Finding> DetectExposedCommunication(const JobReport& report) {
  const auto sorted_ranks = SortRanksBy(report, GetCommunicationFraction);
  if (sorted_ranks.empty() || sorted_ranks.front().fraction < kExposedCommunicationFraction) {
    return std::nullopt;
  }
  return Finding{"exposed_communication", "Communication is not hidden behind compute.",
                 std::format("Every rank here spends {} of its time or more in collectives with no "
                             "compute beside them.",
                             FormatPercent(sorted_ranks.front().fraction)),
                 "Overlap collectives with the backward pass, accumulate gradients, and check the "
                 "interconnect. A slow rank on another machine looks the same.",
                 sorted_ranks.front().fraction};
}

std::optional<Finding> DetectIdleGpu(const JobReport& report) {
  const auto sorted_ranks = SortRanksBy(report, GetUnexplainedIdleFraction);
  if (sorted_ranks.empty()) return std::nullopt;
  const double fraction =
      sorted_ranks[(sorted_ranks.size() - 1) / 2].fraction;  // one idle rank is a straggler
  if (fraction < kIdleGpuFraction) return std::nullopt;
  const std::string idle = std::format(
      "The GPU has no work for {} of a median step, apart from data wait", FormatPercent(fraction));
  const auto rank_with_kernels =
      std::ranges::find_if(sorted_ranks, [](auto entry) { return entry.rank->kernels > 0; });
  if (rank_with_kernels != sorted_ranks.end()) {
    const RankReport& rank = *rank_with_kernels->rank;
    const double kernels = *rank.kernels / *rank.steps;
    const double gap = fraction * *rank.step->p50_seconds / kernels;
    if (gap < kMaxLaunchGapSeconds) {
      return Finding{"launch_bound", "The host can't launch kernels as fast as the GPU runs them.",
                     std::format("{}. A step has {} kernels, with gaps of {} on average.", idle,
                                 FormatCount(kernels), FormatSeconds(gap)),
                     "Use a larger batch, torch.compile, CUDA graphs or a fused optimizer.",
                     fraction};
    }
  }
  return Finding{"host_bound", "The GPU waits for the host.", idle + ".",
                 "Look for host work between launches: logging, .item(), or a loader that is not "
                 "a DataLoader.",
                 fraction};
}

}  // namespace

std::vector<Finding> DetectFindings(const JobReport& report) {
  std::vector<Finding> findings;
  for (const auto detect :
       {DetectInputStarvation, DetectPageableCopies, DetectStraggler, DetectExposedCommunication}) {
    if (const auto finding = detect(report)) findings.push_back(*finding);
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::share);
  if (const auto finding = DetectIdleGpu(report)) findings.push_back(*finding);
  return findings;
}

bool CanDiagnose(const JobReport& report) { return std::ranges::any_of(report.ranks, HasGpuTime); }

}  // namespace stepscope::analysis
