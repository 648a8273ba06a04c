#pragma once

#include <cstdint>

#include "collectors/core/recording/loop_event.h"
#include "collectors/core/types/host_event.h"
#include "collectors/core/types/stream.h"
#include "common/model/label_values.h"

namespace stepscope::recording {

// A scope's meaning for step and phase detection.
enum class Role : uint8_t { kNone, kFetch, kUpdate, kModule, kStep };

// An open op or range.
struct Scope {
  // An end event closes the most recently opened scope with the same token, on any thread.
  uint64_t token = 0;
  NameId name = kNoName;
  ScopeKind kind = ScopeKind::kUnrecorded;
  Role role = Role::kNone;
  ModuleRole module_role = ModuleRole::kNone;  // for Role::kModule
  Phase phase = Phase::kNone;                  // as declared by the job
  StreamHandle stream = kFrameworkStream;
  uint64_t timing_id = 0;  // see RecorderBackend::BeginTiming
  bool is_step_end_marker = false;
  // The open scopes inside this one, with the same token, that a full stack has evicted.
  uint32_t evicted_child_count = 0;
};

}  // namespace stepscope::recording
