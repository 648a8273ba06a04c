#include "collectors/core/recording/thread_event_buffer.h"

#include <algorithm>
#include <span>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace stepscope::recording {
namespace {

bool IsEvictable(const Scope& scope) {
  return scope.role == Role::kNone && scope.phase == Phase::kNone && scope.timing_id == 0 &&
         !scope.is_step_end_marker;
}

}  // namespace

template <auto kIntern>
NameId ThreadEventBuffer::InternThroughCache(std::string_view name, uint64_t cache_salt) {
  name = name.substr(0, NameTable::kMaxNameBytes);
  const uint64_t hash = XXH3_64bits(name.data(), name.size()) + cache_salt;
  CachedName& cached = name_cache_[hash % name_cache_.size()];
  if (cached.hash != hash) cached = {hash, (names_.*kIntern)(name)};
  return cached.id;
}

// The salts differ between the three functions. A new marker invalidates the normalized entries.
NameId ThreadEventBuffer::Intern(std::string_view name, bool normalize_numbers) {
  return normalize_numbers ? InternThroughCache<&NameTable::InternGeneratedName>(
                                 name, 2 * names_.marker_count() + 1)
                           : InternThroughCache<&NameTable::Intern>(name, 0);
}

NameId ThreadEventBuffer::InternRangeName(std::string_view name) {
  return InternThroughCache<&NameTable::InternRangeName>(name, 2 * names_.marker_count() + 2);
}

void ThreadEventBuffer::EvictScope() {
  // The oldest scopes are the most likely to have been closed by another thread.
  const std::span oldest = std::span(open_scopes_).first(kMaxDepth / 2);
  const auto evictable = std::ranges::find_if(oldest, IsEvictable);
  if (evictable == oldest.end()) {
    dropped_count_.fetch_add(1, std::memory_order_relaxed);
    return RemoveScope(oldest.front());
  }
  const auto parent = std::ranges::find(std::reverse_iterator(evictable), oldest.rend(),
                                        evictable->token, &Scope::token);
  if (parent != oldest.rend()) ++parent->evicted_child_count;
  RemoveScope(*evictable);
}

void ThreadEventBuffer::CloseEvictedScope(uint64_t token) {
  const Scope* const parent = FindScope(token);
  STEPSCOPE_DEBUG_ASSERT(parent != nullptr && parent->evicted_child_count != 0);
  --open_scopes_[parent - open_scopes_.data()].evicted_child_count;
  AppendEvent(HostEvent::Type::kEnd, token, kNoName, ScopeKind::kUnrecorded);
}

void ThreadEventBuffer::RemoveScope(const Scope& scope) {
  std::shift_left(open_scopes_.begin() + (&scope - open_scopes_.data()),
                  open_scopes_.begin() + depth_--, 1);
}

bool ThreadEventBuffer::HasOpenScope(Role role) const {
  return std::any_of(open_scopes_.begin(), open_scopes_.begin() + depth_,
                     [&](const Scope& scope) { return scope.role == role; });
}

void ThreadEventBuffer::WakeConsumer() const { wake_consumer_(); }

}  // namespace stepscope::recording
