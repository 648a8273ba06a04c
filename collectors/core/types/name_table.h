// Interns the names of ops, ranges and kernels as integer IDs.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "collectors/core/types/range_names.h"
#include "common/base/mutex.h"

namespace stepscope::inline types {

using NameId = uint32_t;
inline constexpr NameId kNoName = 0;
// Stands for the names beyond a limit. It is never the ID of a name, not even of "other".
inline constexpr NameId kOtherName = 1;

// States that the name `from` has turned out to contain a counter, and is a case of `to`.
struct NameAlias {
  NameId from;
  NameId to;
};

// Names are never removed, so IDs and views stay valid. Thread-safe. Its mutex is a leaf lock,
// except in the fork handlers.
class NameTable {
 public:
  static constexpr size_t kMaxNames = 32768;
  static constexpr size_t kMaxNameBytes = 200;

  NameTable();

  // Truncates `name` to kMaxNameBytes. Returns kOtherName for a new name if the table is full.
  NameId Intern(std::string_view name);
  // Interns NormalizeNumbers(name), unless `name` matches a marker.
  NameId InternGeneratedName(std::string_view name);
  // Interns the result of a RangeNameNormalizer, unless `name` matches a marker.
  NameId InternRangeName(std::string_view name);
  // Returns the ID that the names which match `marker` get from now on, even if the table is full.
  // A name matches if ReplaceEvidentCounters or NormalizeNumbers turns it into `marker`.
  NameId InternMarker(std::string_view marker);
  // Changes whenever InternMarker may have changed the results of the other functions.
  uint32_t marker_count() const { return marker_count_.load(std::memory_order_relaxed); }

  void SetMaxRangeNames(size_t max_names);
  // Returns the aliases in order of creation, without the first `skip_count`.
  std::vector<NameAlias> ListAliases(size_t skip_count) const;

  std::string_view GetText(NameId id) const;
  // Returns how many calls of Intern have found the table full.
  uint64_t overflow_count() const;

  // The fork handlers hold it across fork().
  Mutex& mutex() { return mutex_; }

 private:
  NameId FindOrInsert(std::string_view name, size_t max_names = kMaxNames)
      STEPSCOPE_REQUIRES(mutex_);
  std::optional<NameId> FindMarker(std::string_view name) const STEPSCOPE_REQUIRES(mutex_);

  std::atomic<uint32_t> marker_count_ = 0;
  mutable Mutex mutex_;
  std::deque<std::string> texts_ STEPSCOPE_GUARDED_BY(mutex_);
  std::unordered_map<std::string_view, NameId> ids_ STEPSCOPE_GUARDED_BY(mutex_);
  std::unordered_map<std::string_view, NameId> marker_ids_ STEPSCOPE_GUARDED_BY(mutex_);
  RangeNameNormalizer range_names_ STEPSCOPE_GUARDED_BY(mutex_);
  std::vector<NameAlias> aliases_ STEPSCOPE_GUARDED_BY(mutex_);
  uint64_t overflow_count_ STEPSCOPE_GUARDED_BY(mutex_) = 0;
};

}  // namespace stepscope::inline types
