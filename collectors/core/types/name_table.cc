#include "collectors/core/types/name_table.h"

#include "common/base/debug_assert.h"

namespace stepscope::inline types {

NameTable::NameTable() : texts_{"", "other"}, ids_{{"", kNoName}} {}

NameId NameTable::Intern(std::string_view name) {
  const MutexLock lock(mutex_);
  return FindOrInsert(name);
}

NameId NameTable::InternGeneratedName(std::string_view name) {
  const std::string normalized = NormalizeNumbers(name);
  const MutexLock lock(mutex_);
  if (const std::optional<NameId> marker = FindMarker(name)) return *marker;
  return FindOrInsert(normalized);
}

NameId NameTable::InternRangeName(std::string_view name) {
  const MutexLock lock(mutex_);
  if (const std::optional<NameId> marker = FindMarker(name)) return *marker;
  std::vector<RangeNameNormalizer::Rename> renames;
  const NameId id = FindOrInsert(range_names_.Normalize(name, renames));
  for (const auto& [from, to] : renames) {
    if (const auto found = ids_.find(from); found != ids_.end()) {
      const NameId from_id = found->second;
      aliases_.push_back({from_id, FindOrInsert(to)});
    }
  }
  return id;
}

NameId NameTable::InternMarker(std::string_view marker) {
  if (marker.empty()) return kNoName;
  const MutexLock lock(mutex_);
  const NameId id = FindOrInsert(ReplaceEvidentCounters(marker.substr(0, kMaxNameBytes)), SIZE_MAX);
  if (marker_ids_.emplace(texts_[id], id).second) ++marker_count_;
  return id;
}

void NameTable::SetMaxRangeNames(size_t max_names) {
  const MutexLock lock(mutex_);
  range_names_.set_max_names(max_names);
}

std::vector<NameAlias> NameTable::ListAliases(size_t skip_count) const {
  const MutexLock lock(mutex_);
  STEPSCOPE_DEBUG_ASSERT(skip_count <= aliases_.size());
  return {aliases_.begin() + static_cast<ptrdiff_t>(skip_count), aliases_.end()};
}

std::string_view NameTable::GetText(NameId id) const {
  const MutexLock lock(mutex_);
  STEPSCOPE_DEBUG_ASSERT(id < texts_.size());
  return texts_[id];
}

uint64_t NameTable::overflow_count() const {
  const MutexLock lock(mutex_);
  return overflow_count_;
}

NameId NameTable::FindOrInsert(std::string_view name, size_t max_names) {
  name = name.substr(0, kMaxNameBytes);
  if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
  if (texts_.size() >= max_names) {
    ++overflow_count_;
    return kOtherName;
  }
  const auto id = static_cast<NameId>(texts_.size());
  ids_.emplace(texts_.emplace_back(name), id);
  return id;
}

std::optional<NameId> NameTable::FindMarker(std::string_view name) const {
  if (marker_ids_.empty()) return std::nullopt;
  for (const auto normalize : {ReplaceEvidentCounters, NormalizeNumbers}) {
    const auto found = marker_ids_.find(normalize(name));
    if (found != marker_ids_.end()) return found->second;
  }
  return std::nullopt;
}

}  // namespace stepscope::inline types
