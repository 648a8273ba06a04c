#include "collectors/sources/torch/op_probe.h"

#include <string_view>
#include <utility>

#include "collectors/core/recording/event_sink.h"

namespace stepscope::torch {
namespace {

using recording::OpQuery;

// Enough to pass a step's logging and its copies to the GPU. This query runs in every step.
constexpr int kMaxOpsBeforeForward = 24;
// This query runs only around an evaluation or the start of an epoch.
constexpr int kMaxOpsBeforeInference = 256;
// A shorter time between two ops is the loop's own Python code, such as zero_grad(), and is not
// worth a GPU event.
constexpr Duration kMinHostWait = 1ms;

struct ProbeState {
  const OpProbe* probe = nullptr;  // null on a thread that has never had a query
  OpQuery query = OpQuery::kNone;
  uint64_t callback_handle = 0;
  bool has_callback = false;
  bool saw_compiled_call = false;
  int remaining_op_count = 0;
  int op_depth = 0;
  uint64_t sequence_number = 0;  // when the query was set
  TimePoint last_op_end;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it is initialized at compile time
constinit thread_local ProbeState t_probe_state;

void ReportAnswer(recording::LoopEvent::Type type) {
  recording::WithEventSink(Component::kTorch,
                           [&](recording::Recorder& recorder, recording::ThreadEventBuffer&) {
                             recorder.OnLoopEvent({type});
                           });
}

}  // namespace

void OpProbe::SetQuery(OpQuery query) {
  ProbeState& state = t_probe_state;
  state.query = query;
  if (query == OpQuery::kNone) return;
  state.probe = this;
  state.saw_compiled_call = false;
  state.remaining_op_count =
      query == OpQuery::kForwardStart ? kMaxOpsBeforeForward : kMaxOpsBeforeInference;
  state.op_depth = 0;
  state.sequence_number = abi_.peek_sequence_number();
  state.last_op_end = Now();
  if (std::exchange(state.has_callback, true)) return;
  const MutexLock lock(callback_mutex_);
  state.callback_handle =
      abi_.add_thread_local_callback(EnableScopes({OnOpStart, OnOpEnd}, {RecordScope::kFunction}));
}

bool OpProbe::TakeCompiledCall() { return std::exchange(t_probe_state.saw_compiled_call, false); }

// PyTorch copies thread-local callbacks to the threads that work on this one's behalf.
RecordFunctionCallback::Context OpProbe::OnOpStart(const RecordFunction& op) {
  if (const OpProbe* const probe = t_probe_state.probe) {
    CatchExceptions(Component::kTorch, [&] { probe->InspectOp(op); });
  }
  return nullptr;
}

void OpProbe::OnOpEnd(const RecordFunction&, void*) {
  ProbeState& state = t_probe_state;
  if (state.query == OpQuery::kNone || state.op_depth == 0) return;
  if (--state.op_depth == 0) state.last_op_end = Now();
}

void OpProbe::InspectOp(const RecordFunction& op) const {
  ProbeState& state = t_probe_state;
  if (state.query == OpQuery::kNone || state.remaining_op_count-- == 0 ||
      abi_.peek_sequence_number() != state.sequence_number) {
    return RemoveCallback();
  }
  if (state.op_depth++ > 0) return;
  state.saw_compiled_call |=
      std::string_view(abi_.get_name(&op)).starts_with("Torch-Compiled Region");
  if (state.query == OpQuery::kForwardStart) {
    if (Now() - state.last_op_end >= kMinHostWait)
      ReportAnswer(recording::LoopEvent::Type::kHostWaitEnd);
  } else if (!abi_.is_grad_enabled()) {
    ReportAnswer(recording::LoopEvent::Type::kInferenceOp);
    RemoveCallback();
  }
}

// PyTorch saves and restores a thread's callbacks, and logs a warning when an absent one is
// removed. Only the callback itself therefore calls this, because then it is certainly present.
void OpProbe::RemoveCallback() const {
  ProbeState& state = t_probe_state;
  state.query = OpQuery::kNone;
  state.has_callback = false;
  const MutexLock lock(callback_mutex_);
  abi_.remove_callback(state.callback_handle);
}

}  // namespace stepscope::torch
