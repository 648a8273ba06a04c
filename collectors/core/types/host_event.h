#pragma once

#include <cstdint>

#include "collectors/core/types/name_table.h"
#include "common/base/clock.h"

namespace stepscope::inline types {

enum class ScopeKind : uint8_t {
  kOp,          // recorded only inside windows
  kRange,       // always recorded and timed
  kWrapper,     // an op, such as a compiled region, whose kernels keep their more specific names
  kUnrecorded,  // occupies a stack entry but produces no event
};

// The thread index of a thread that is unknown or has no event buffer.
inline constexpr uint16_t kNoThread = UINT16_MAX;

// The beginning or end of an op or range on a host thread.
struct HostEvent {
  // kResetThread discards the thread's open scopes.
  enum class Type : uint8_t { kBegin, kEnd, kResetThread };

  TimePoint time;
  uint64_t token;  // pairs an end with its beginning
  NameId name;
  uint16_t thread;  // the index of the thread's event buffer
  Type type;
  ScopeKind kind;
};

}  // namespace stepscope::inline types
