#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <string_view>
#include <utility>

#include "collectors/core/recording/scope.h"
#include "collectors/core/recording/thread_clock.h"
#include "common/base/debug_assert.h"

namespace stepscope::recording {

// One thread's stack of open scopes, and a single-producer, single-consumer ring buffer of its
// events. Only the owning thread calls the public methods; HostEvents is the consumer. In the
// steady state no method locks or allocates.
class ThreadEventBuffer {
 public:
  static constexpr size_t kCapacity = 1 << 15;
  static constexpr size_t kMaxDepth = 128;

  // NameTable::InternGeneratedName if `normalize_numbers`, else NameTable::Intern, through a
  // per-thread cache.
  NameId Intern(std::string_view name, bool normalize_numbers);
  // NameTable::InternRangeName, through the same cache.
  NameId InternRangeName(std::string_view name);
  // At kMaxDepth, it evicts an old scope whose end affects no step, phase or timing. The evicted
  // scope's end event is still recorded.
  void OpenScope(const Scope& scope);
  void CloseScope(uint64_t token);
  // Use it in place of CloseScope if FindScope(token) has an evicted child.
  void CloseEvictedScope(uint64_t token);
  // Returns the scope that CloseScope(token) would close, or null.
  const Scope* FindScope(uint64_t token) const {
    for (size_t i = depth_; i-- > 0;) {
      if (open_scopes_[i].token == token) return &open_scopes_[i];
    }
    return nullptr;
  }
  bool HasOpenScope(Role role) const;
  // Launches read this clock too, so that each launch time lies within the op that launched it.
  TimePoint ReadTime() { return clock_.Read(); }
  uint16_t index() const { return index_; }
  // Requires an open scope.
  Scope& GetInnermostScope() {
    STEPSCOPE_DEBUG_ASSERT(depth_ > 0);
    return open_scopes_[depth_ - 1];
  }
  // Returns `field` of the innermost open scope in which it is nonzero, or zero.
  template <typename Field>
  Field FindInnermostValue(Field Scope::* field) const {
    for (size_t i = depth_; i-- > 0;) {
      if (open_scopes_[i].*field != Field{}) return open_scopes_[i].*field;
    }
    return {};
  }

 private:
  friend class HostEvents;
  struct CachedName {
    uint64_t hash;
    NameId id;
  };

  ThreadEventBuffer(NameTable& names, const std::function<void()>& wake_consumer, uint16_t index)
      : names_(names),
        wake_consumer_(wake_consumer),
        index_(index),
        // A buffer with no index is permanently full.
        write_position_(index == kNoThread ? kCapacity : 0) {}
  template <auto kIntern>
  NameId InternThroughCache(std::string_view name, uint64_t cache_salt);
  void AppendEvent(HostEvent::Type type, uint64_t token, NameId name, ScopeKind kind);
  void WakeConsumer() const;
  void RemoveScope(const Scope& scope);
  void EvictScope();

  NameTable& names_;
  const std::function<void()>& wake_consumer_;
  const uint16_t index_;
  ThreadClock clock_;
  bool needs_reset_ = false;
  size_t depth_ = 0;
  std::array<Scope, kMaxDepth> open_scopes_;
  std::array<CachedName, 1024> name_cache_{};
  std::atomic<ThreadEventBuffer*> next_ = nullptr;
  std::atomic<bool> in_use_ = true;
  std::atomic<uint64_t> dropped_count_ = 0;
  std::atomic<uint64_t> write_position_;
  alignas(64) std::atomic<uint64_t> read_position_ = 0;
  // The union suppresses TimePoint's zero-initialization, so that the ring's pages become resident
  // only as events are written.
  union {
    alignas(64) std::array<HostEvent, kCapacity> ring_;
  };
};

inline void ThreadEventBuffer::AppendEvent(HostEvent::Type type, uint64_t token, NameId name,
                                           ScopeKind kind) {
  uint64_t position = write_position_.load(std::memory_order_relaxed);
  if (position - read_position_.load(std::memory_order_acquire) + 2 > kCapacity) {
    dropped_count_.store(dropped_count_.load(std::memory_order_relaxed) + 1,
                         std::memory_order_relaxed);
    needs_reset_ = true;
    return;
  }
  const TimePoint now = ReadTime();
  if (std::exchange(needs_reset_, false)) {
    // An end event may have been dropped, and its scope must not stay open indefinitely.
    ring_[position++ % kCapacity] = {now, 0, kNoName, index_, HostEvent::Type::kResetThread};
  }
  ring_[position++ % kCapacity] = {now, token, name, index_, type, kind};
  write_position_.store(position, std::memory_order_release);
  if (position % (kCapacity / 4) == 0) WakeConsumer();
}

inline void ThreadEventBuffer::OpenScope(const Scope& scope) {
  if (depth_ == kMaxDepth) EvictScope();
  open_scopes_[depth_++] = scope;
  if (scope.kind == ScopeKind::kUnrecorded) return;
  AppendEvent(HostEvent::Type::kBegin, scope.token, scope.name, scope.kind);
}

inline void ThreadEventBuffer::CloseScope(uint64_t token) {
  const Scope* const scope = FindScope(token);
  if (scope == nullptr) {
    return AppendEvent(HostEvent::Type::kEnd, token, kNoName, ScopeKind::kUnrecorded);
  }
  if (scope->kind != ScopeKind::kUnrecorded) {
    AppendEvent(HostEvent::Type::kEnd, token, scope->name, scope->kind);
  }
  if (scope == &GetInnermostScope()) {
    --depth_;
  } else {
    RemoveScope(*scope);
  }
}

}  // namespace stepscope::recording
