#include "exporter/analysis/comparison.h"

#include <algorithm>
#include <format>
#include <map>

#include "common/base/units.h"
#include "common/model/finding_thresholds.h"

namespace stepscope::analysis {
namespace {

constexpr const char* kSlowerOp = "slower_op";

// Runs differ in length, so this compares totals per step, or mean kernel durations if a run has no
// steps.
Comparison CompareReports(const JobReport& before, const JobReport& after) {
  const bool per_step = before.op_steps > 0 && after.op_steps > 0;
  std::map<std::string, OpDelta> deltas;
  const auto add = [&](const JobReport& report, double OpDelta::* side) {
    for (const DurationStats& op : report.ops) {
      deltas.try_emplace(op.name, OpDelta{op.name}).first->second.*side =
          per_step ? op.total_seconds.value_or(0) / *report.op_steps : op.mean_seconds.value_or(0);
    }
  };
  add(before, &OpDelta::before_seconds);
  add(after, &OpDelta::after_seconds);
  Comparison comparison{per_step ? "step" : "kernel"};
  if (before.step) comparison.step_before_seconds = before.step->p50_seconds;
  // A run that was not traced has no op times to compare.
  if (before.ops.empty() || after.ops.empty()) return comparison;
  for (const auto& [name, delta] : deltas) {
    const bool in_both = delta.before_seconds > 0 && delta.after_seconds > 0;
    if (per_step || in_both) comparison.ops.push_back(delta);
  }
  std::ranges::stable_sort(comparison.ops, {}, [](const OpDelta& delta) {
    return delta.before_seconds - delta.after_seconds;
  });
  return comparison;
}

// Returns the fraction of all kernel time in `report` that `delta` added.
double ComputeAddedFraction(const OpDelta& delta, const JobReport& report) {
  double op_seconds = 0;
  double kernel_seconds = 0;
  for (const DurationStats& op : report.ops) {
    kernel_seconds += op.total_seconds.value_or(0);
    if (op.name == delta.name) op_seconds = op.total_seconds.value_or(0);
  }
  return op_seconds > 0
             ? op_seconds / kernel_seconds * (1 - delta.before_seconds / delta.after_seconds)
             : 0;
}

}  // namespace

void CompareWithBaseline(const JobReport& baseline, JobReport& report) {
  // A saved report may hold the result of an earlier comparison.
  std::erase_if(report.findings, [](const Finding& finding) { return finding.id == kSlowerOp; });
  const Comparison& comparison = report.comparison.emplace(CompareReports(baseline, report));
  for (const OpDelta& op : comparison.ops) {
    const double fraction = ComputeAddedFraction(op, report);
    if (op.after_seconds < op.before_seconds * (1 + kSlowerOpGrowth) ||
        fraction < kSlowerOpKernelTimeFraction)
      continue;
    report.findings.insert(
        report.findings.begin(),
        {kSlowerOp, std::format("{} takes more GPU time than in the baseline.", op.name),
         std::format("It went from {} to {} per {}, which adds {} of all kernel time.",
                     FormatSeconds(op.before_seconds), FormatSeconds(op.after_seconds),
                     comparison.per, FormatPercent(fraction)),
         "Compare its shapes, dtypes and library versions. `detail: kernel` names its kernels.",
         fraction});
    return;
  }
}

}  // namespace stepscope::analysis
