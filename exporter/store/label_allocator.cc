#include "exporter/store/label_allocator.h"

namespace stepscope::store {

std::string LabelAllocator::FindLabel(const Process& process, const OwnerLookup& get_owner) {
  const auto select_suffix = [&](int suffix) {
    found_suffix_ = suffix;
    return GetBaseRank(process) + (suffix == 1 ? "" : "_" + std::to_string(suffix));
  };
  for (;; ++next_suffix_) {
    while (!concurrent_suffixes_.empty() &&
           concurrent_suffixes_.begin()->first <= process.snapshot.started_unix_ns) {
      earlier_suffixes_.insert(concurrent_suffixes_.begin()->second);
      concurrent_suffixes_.erase(concurrent_suffixes_.begin());
    }
    if (process.alive && !end_times_.empty()) return select_suffix(end_times_.begin()->first);
    if (!earlier_suffixes_.empty()) return select_suffix(*earlier_suffixes_.begin());

    std::string label = select_suffix(next_suffix_);
    const Process* owner = get_owner(label);
    if (owner == nullptr) return label;
    // A process with no rank never replaces one that has a rank.
    if (!process.snapshot.rank.empty() || owner->snapshot.rank.empty()) {
      AddOwner(next_suffix_, *owner);
    }
  }
}

void LabelAllocator::TakeLabel(const Process& process) {
  if (const auto replaced = end_times_.extract(found_suffix_)) {
    earlier_suffixes_.erase(found_suffix_);
    concurrent_suffixes_.erase({replaced.mapped(), found_suffix_});
    AddOwner(found_suffix_, process);
  }
}

void LabelAllocator::AddOwner(int suffix, const Process& owner) {
  if (owner.alive) return;
  end_times_[suffix] = owner.snapshot.updated_unix_ns;
  concurrent_suffixes_.emplace(owner.snapshot.updated_unix_ns, suffix);
}

}  // namespace stepscope::store
