// The C API's steps, phases, ranges and ops.
#include <cstring>

#include "collectors/core/recording/event_sink.h"
#include "collectors/include/stepscope/stepscope.h"
#include "collectors/runtime/range_gate.h"

using stepscope::Component;
using stepscope::ScopeKind;
using stepscope::StreamHandle;
using stepscope::recording::LoopEvent;
using stepscope::recording::Recorder;
using stepscope::recording::Role;
using stepscope::recording::Scope;
using stepscope::recording::ThreadEventBuffer;
using stepscope::recording::WithEventSink;

namespace stepscope::api {
namespace {

static_assert(STEPSCOPE_ROLE_DATA == ToIndex(Phase::kData) &&
              STEPSCOPE_ROLE_FORWARD == ToIndex(Phase::kForward) &&
              STEPSCOPE_ROLE_BACKWARD == ToIndex(Phase::kBackward) &&
              STEPSCOPE_ROLE_OPTIMIZER == ToIndex(Phase::kOptimizer));

// Returns the token of the calling thread's ranges in the range gate's current generation. It is
// odd, so that it cannot equal the token of another source's scope.
uint64_t MakeRangeToken(const ThreadEventBuffer& buffer) {
  return reinterpret_cast<uintptr_t>(&buffer) + 3 +
         (uint64_t{runtime::GetRangeGateGeneration() % 0x7fff} << 48);
}

template <typename Action>
void RecordIfEnabled(Action action) {
  if (runtime::GetRangeGateGeneration() != 0) WithEventSink(Component::kApi, action);
}

bool IsNullOrEmpty(const char* name) { return name == nullptr || *name == '\0'; }

// Returns an unrecorded scope if `name` is null or empty.
Scope MakeScope(ThreadEventBuffer& buffer, const char* name, ScopeKind kind) {
  if (IsNullOrEmpty(name)) return {MakeRangeToken(buffer)};
  const std::string_view text(name, strnlen(name, NameTable::kMaxNameBytes));
  const NameId id =
      kind == ScopeKind::kRange ? buffer.InternRangeName(text) : buffer.Intern(text, false);
  return {MakeRangeToken(buffer), id, kind};
}

}  // namespace
}  // namespace stepscope::api

namespace api = stepscope::api;

void stepscope_step() { stepscope_step_on_stream(STEPSCOPE_FRAMEWORK_STREAM); }

void stepscope_step_on_stream(void* stream) {
  WithEventSink(Component::kApi, [&](Recorder& recorder, ThreadEventBuffer&) {
    recorder.OnLoopEventInStream(reinterpret_cast<StreamHandle>(stream),
                                 {LoopEvent::Type::kExplicitStep});
  });
}

// The parentheses prevent the expansion of the header's macro of the same name.
[[gnu::flatten]] void(stepscope_range_push)(const char* name) {
  api::RecordIfEnabled([&](Recorder& recorder, ThreadEventBuffer& buffer) {
    recorder.Enter(buffer, api::MakeScope(buffer, name, ScopeKind::kRange));
  });
}

void stepscope_range_push_role(const char* name, stepscope_role role, void* stream) {
  WithEventSink(Component::kApi, [&](Recorder& recorder, ThreadEventBuffer& buffer) {
    stepscope::runtime::ForceEnableRangeGate();
    Scope scope = api::MakeScope(buffer, name, ScopeKind::kRange);
    scope.stream = reinterpret_cast<StreamHandle>(stream);
    if (role == STEPSCOPE_ROLE_STEP) scope.role = Role::kStep;
    if (role >= STEPSCOPE_ROLE_DATA && role <= STEPSCOPE_ROLE_OPTIMIZER) {
      scope.phase = static_cast<stepscope::Phase>(role);
    }
    recorder.Enter(buffer, scope);
  });
}

void stepscope_op_push(const char* type, const char* instance, void* stream) {
  api::RecordIfEnabled([&](Recorder& recorder, ThreadEventBuffer& buffer) {
    const bool use_instance = recorder.kernel_detail_enabled() && !api::IsNullOrEmpty(instance);
    Scope scope = api::MakeScope(buffer, use_instance ? instance : type, ScopeKind::kOp);
    scope.stream = reinterpret_cast<StreamHandle>(stream);
    recorder.Enter(buffer, scope);
    if (recorder.ShouldTimeOps()) recorder.TimeInnermostScope(buffer);
  });
}

[[gnu::flatten]] void(stepscope_range_pop)() {
  api::RecordIfEnabled([](Recorder& recorder, ThreadEventBuffer& buffer) {
    recorder.Exit(buffer, api::MakeRangeToken(buffer));
  });
}
