#include "collectors/core/attribution/profile_builder.h"

#include "collectors/core/types/kernel_names.h"

namespace stepscope::attribution {
namespace {

// Dynamic shapes produce unboundedly many geometries. Those beyond the limit are keyed by op only.
constexpr size_t kMaxVariants = 16384;

void AddTransfer(const GpuRecord& record, SeriesMap& series) {
  const auto bytes = static_cast<double>(record.bytes);
  if (record.type == GpuRecord::Type::kMemset) {
    series[{Metric::kMemsetSize, record.device}].Observe(bytes);
    return;
  }
  SeriesKey key{Metric::kMemcpySize, record.device, ToIndex(record.copy_kind),
                ToIndex(record.host_memory)};
  series[key].Observe(bytes);
  key.metric = Metric::kMemcpyDuration;
  series[key].Observe(ToSeconds(record.end - record.start));
}

}  // namespace

WindowProfile ProfileBuilder::BuildProfile(std::span<const GpuRecord> records,
                                           std::span<const OpHistory::FinishedOp> ops,
                                           TimePoint previous_work_end) {
  WindowProfile profile{.busy = interval_union_.MeasureBusyTime(records, previous_work_end)};
  for (const GpuRecord& record : records) {
    ++(record.graph != 0 ? profile.work.graph_records : profile.work.eager_records);
    if (record.type == GpuRecord::Type::kKernel) {
      AddKernel(record, profile.series);
    } else {
      AddTransfer(record, profile.series);
    }
  }
  profile.work.ops = static_cast<double>(ops.size());
  if (detail_ == Detail::kCategory) return profile;
  for (const OpHistory::FinishedOp& op : ops) {
    profile.series[{.metric = Metric::kOpHostDuration, .name = op.name}].Observe(
        ToSeconds(op.self_time));
  }
  return profile;
}

void ProfileBuilder::AddTimedOps(std::span<const TimedOp> ops, WindowProfile& profile) {
  profile.work.timed_ops += static_cast<double>(ops.size());
  for (const TimedOp& op : ops) {
    profile.series[{.metric = Metric::kOpStreamDuration, .device = op.device, .name = op.name}]
        .Observe(ToSeconds(op.duration));
  }
}

void ProfileBuilder::AddKernel(const GpuRecord& kernel, SeriesMap& series) {
  // The scope that encloses a graph launch is too coarse to name the graph's hundreds of kernels.
  NameId op = kernel.graph == 0 ? ops_.FindOp(kernel) : kNoName;
  if (op == kNoName) op = kernel.name;
  const Phase phase = phases_.GetValueAt(kernel.launch_time);
  const uint8_t category = ToIndex(CategorizeKernel(kernel, op, phase));
  const double seconds = ToSeconds(kernel.end - kernel.start);

  series[{Metric::kKernelTime, kernel.device, category, ToIndex(phase)}].Increase(seconds);
  series[{Metric::kKernelDuration, kernel.device, category, 0,
          detail_ == Detail::kCategory ? kNoName : op,
          detail_ == Detail::kKernel ? InternVariant(kernel) : 0}]
      .Observe(seconds);
  if (kernel.category == Category::kCollective) {
    series[{Metric::kCollectiveDuration, kernel.device, ToIndex(kernel.collective)}].Observe(
        seconds);
    saw_collective_in_graph_ |= kernel.graph != 0;
  }
}

Category ProfileBuilder::CategorizeKernel(const GpuRecord& kernel, NameId op, Phase phase) {
  if (kernel.category == Category::kCollective) return kernel.category;
  const auto [cached, is_new] = op_categories_.try_emplace(op);
  if (is_new) cached->second = CategorizeOp(names_.GetText(op));
  if (cached->second != Category::kOther) return cached->second;
  const bool is_parameter_update =
      phase == Phase::kOptimizer && kernel.category == Category::kElementwise;
  return is_parameter_update ? Category::kOptimizer : kernel.category;
}

uint32_t ProfileBuilder::InternVariant(const GpuRecord& kernel) {
  const KernelVariant variant{kernel.name, kernel.geometry};
  if (const auto found = variant_ids_.find(variant); found != variant_ids_.end()) {
    return found->second;
  }
  if (variants_.size() == kMaxVariants) return 0;
  variants_.push_back(variant);
  return variant_ids_[variant] = static_cast<uint32_t>(variants_.size());
}

}  // namespace stepscope::attribution
