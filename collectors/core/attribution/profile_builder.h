#pragma once

#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "collectors/core/attribution/interval_union.h"
#include "collectors/core/attribution/op_history.h"
#include "collectors/core/types/window_profile.h"
#include "common/model/collector_config.h"

namespace stepscope::attribution {

// A kernel with its launch geometry, which Detail::kKernel distinguishes.
struct KernelVariant {
  NameId kernel = kNoName;
  Geometry geometry;
  auto operator<=>(const KernelVariant&) const = default;
};

// Builds the profile of one traced interval from its records and ops. Background thread only.
class ProfileBuilder {
 public:
  ProfileBuilder(const NameTable& names, const OpHistory& ops, const Timeline<Phase>& phases)
      : names_(names), ops_(ops), phases_(phases) {}

  void set_detail(Detail detail) { detail_ = detail; }

  // See IntervalUnion for `previous_work_end`.
  WindowProfile BuildProfile(std::span<const GpuRecord> records,
                             std::span<const OpHistory::FinishedOp> ops,
                             TimePoint previous_work_end);

  static void AddTimedOps(std::span<const TimedOp> ops, WindowProfile& profile);

  // `id` is a nonzero SeriesKey::variant.
  const KernelVariant& GetVariant(uint32_t id) const { return variants_[id - 1]; }
  bool saw_collective_in_graph() const { return saw_collective_in_graph_; }

 private:
  void AddKernel(const GpuRecord& kernel, SeriesMap& series);
  Category CategorizeKernel(const GpuRecord& kernel, NameId op, Phase phase);
  uint32_t InternVariant(const GpuRecord& kernel);

  const NameTable& names_;
  const OpHistory& ops_;
  const Timeline<Phase>& phases_;
  Detail detail_ = Detail::kOp;
  IntervalUnion interval_union_;
  std::unordered_map<NameId, Category> op_categories_;
  std::map<KernelVariant, uint32_t> variant_ids_;
  std::vector<KernelVariant> variants_;
  bool saw_collective_in_graph_ = false;
};

}  // namespace stepscope::attribution
