#include "collectors/sources/torch/torch_hooks.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <format>

#include "collectors/core/recording/event_sink.h"
#include "collectors/platform/symbol_hook.h"
#include "collectors/sources/torch/host_only_ops.h"
#include "collectors/sources/torch/layout_check.h"
#include "collectors/sources/torch/torch_version.h"
#include "collectors/sources/torch/training_stream.h"
#include "collectors/sources/torch/unwind_hook.h"
#include "common/base/log.h"

namespace stepscope::torch {
namespace {

using platform::SharedLibrary;
using recording::LoopEvent;
using recording::Recorder;
using recording::Role;
using recording::Scope;
using recording::ThreadEventBuffer;
using recording::WithEventSink;

// After this many backward passes without an update, the loop is assumed to have no torch.optim
// optimizer.
constexpr int kMaxPassesToSearch = 1024;

constexpr uint64_t kProcessGroupSearchCount = 16;

constinit TorchHooks* g_hooks = nullptr;
constinit thread_local TrainingStream t_training_stream;

uint64_t GetScopeToken(const RecordFunction& function) {
  return reinterpret_cast<uintptr_t>(&function);
}

bool IsOptimizerStep(std::string_view range) { return range.starts_with("Optimizer.step#"); }

bool IsCompiledRegion(std::string_view op) {
  return op.starts_with("Torch-Compiled Region") || op.starts_with("CompiledFunction") ||
         op.starts_with("## Call CompiledFxGraph");
}

bool IsFetch(std::string_view range) { return range.starts_with("enumerate(DataLoader)#"); }

}  // namespace

void TorchHooks::Attach() {
  if (attach_started_) return;
  const SharedLibrary libtorch = SharedLibrary::FindLoaded({"libtorch_cpu.so"});
  if (!libtorch || attach_started_.exchange(true)) return;
  g_hooks = this;
  python_.Load();
  const bool supported = VerifySupport(libtorch);
  if (supported) PatchPythonBindings();

  const MutexLock lock(mutex_);
  state_ =
      supported ? CollectorState{} : CollectorState::Unavailable(StateReason::kUnsupportedVersion);
  if (!supported) return;
  range_hook_ = abi_.add_callback(EnableScopes({OnRangeStart, OnScopeEnd}, {RecordScope::kUser}));
  op_hook_ = abi_.add_callback(EnableScopes(
      {OnOpStart, OnScopeEnd}, {RecordScope::kFunction, RecordScope::kBackwardFunction}));
  attached_ = true;
  UpdateHooks();
  LogDebug("hooked PyTorch: backward_hook={} gpu_streams={}", abi_.execute != nullptr,
           abi_.get_current_stream != nullptr);
}

bool TorchHooks::VerifySupport(const SharedLibrary& libtorch) {
  if (const std::string version = ReadVersion();
      IsUntestedVersion(version) && !untested_version_allowed_) {
    LogToStderr(std::format(
        "PyTorch {} is newer than {}.{}, the last tested version, so its steps, phases and ops are "
        "not detected. Upgrade stepscope, or set STEPSCOPE_ALLOW_UNTESTED_TORCH=1.",
        version, kMaxTestedVersion.first, kMaxTestedVersion.second));
    return false;
  }
  const bool has_functions = abi_.Load(libtorch);
  if (has_functions && VerifyCallbackLayout(libtorch, abi_)) return true;
  LogDebug("not hooking PyTorch: {}", has_functions ? "RecordFunctionCallback has an unknown layout"
                                                    : "a required function is missing");
  return false;
}

void TorchHooks::PatchPythonBindings() {
  std::vector<platform::SymbolHook> hooks;
  // No range spans a backward pass, and a hook on each of its nodes would cost too much.
  if (abi_.execute != nullptr)
    hooks.emplace_back(TorchAbi::kExecuteSymbol, abi_.execute, OnBackward);
  for (const char* const symbol : TorchAbi::kFillRandomSymbols) {
    if (abi_.fill_random != nullptr) hooks.emplace_back(symbol, abi_.fill_random, OnFillRandom);
  }
  platform::PatchGot(SharedLibrary::FindLoaded({"libtorch_python.so"}), hooks);
}

void TorchHooks::AfterForkInChild() {
  process_group_ = platform::ProcessGroup{};
  process_group_request_count_ = 0;
}

void TorchHooks::SetAllowed(bool allowed, bool ops_allowed) {
  SetFlag(allowed_, allowed);
  SetFlag(ops_allowed_, ops_allowed);
}

void TorchHooks::SetInWindow(bool in_window) { SetFlag(in_window_, in_window); }
void TorchHooks::SetOpHookForced(bool forced) { SetFlag(op_hook_forced_, forced); }

void TorchHooks::SetFlag(std::atomic<bool>& flag, bool value) {
  if (flag.exchange(value) == value) return;
  const MutexLock lock(mutex_);
  UpdateHooks();
}

void TorchHooks::UpdateHooks() {
  if (!attached()) return;
  const auto set_enabled = [&](uint64_t hook, bool& is_enabled, bool enable) {
    if (std::exchange(is_enabled, enable) == enable) return;
    (enable ? abi_.enable_callback : abi_.disable_callback)(hook);
  };
  set_enabled(range_hook_, range_hook_enabled_, allowed_);
  set_enabled(
      op_hook_, op_hook_enabled_,
      allowed_ && ((in_window_ && ops_allowed_) || op_hook_forced_ || searching_for_update_));
}

CollectorState TorchHooks::GetState() {
  const MutexLock lock(mutex_);
  return allowed_ ? state_ : CollectorState::Off();
}

std::optional<void*> TorchHooks::GetCurrentStream(int device) const {
  if (!attached() || abi_.get_current_stream == nullptr || device < 0) return std::nullopt;
  const TorchStream stream = abi_.get_current_stream(static_cast<int8_t>(device));
  return abi_.get_stream_handle(&stream);
}

Stream TorchHooks::GetLoopStream(const platform::GpuRuntime& gpu_runtime,
                                 LoopEvent::Type type) const {
  if (!attached() || abi_.get_current_stream == nullptr) return {};
  const int device = gpu_runtime.GetCurrentDevice();
  if (device < 0) return {};
  const std::optional<TorchStream> selected = t_training_stream.SelectStream(type, device);
  const TorchStream torch_stream =
      selected ? *selected : abi_.get_current_stream(static_cast<int8_t>(device));
  const Stream stream = gpu_runtime.QueryStream(abi_.get_stream_handle(&torch_stream));
  t_training_stream.ObserveEvent(type, torch_stream, stream.capturing);
  return stream;
}

void TorchHooks::SetOpQuery(recording::OpQuery query) {
  if (!attached()) return;
  const bool may_inspect =
      query != recording::OpQuery::kNone && allowed_ && abi_.get_graph_task_id() == -1;
  op_probe_.SetQuery(may_inspect ? query : recording::OpQuery::kNone);
}

uint64_t TorchHooks::GetForwardProgress() const {
  return attached() && abi_.get_graph_task_id() == -1 ? abi_.peek_sequence_number()
                                                      : LoopEvent::kUnknown;
}

// The next six call code that may unwind through them, such as Python exiting a thread. All code
// that needs an exception handler or a destructor is therefore in separate, non-inlined functions.

RecordFunctionCallback::Context TorchHooks::OnRangeStart(const RecordFunction& range) {
  TorchHooks& self = *g_hooks;
  const std::string_view name = self.abi_.get_name(&range);
  const bool is_update = IsOptimizerStep(name);
  if (is_update || IsFetch(name)) self.FindProcessGroup();
  self.StartRange(range, name, is_update ? self.python_.FindRunningOptimizer() : 0);
  return nullptr;
}

RecordFunctionCallback::Context TorchHooks::OnOpStart(const RecordFunction& op) {
  TorchHooks& self = *g_hooks;
  if (recording::g_event_sink.load(std::memory_order_relaxed) == nullptr) {
    self.DisableOpHook();
    return nullptr;
  }
  const std::string_view name = self.abi_.get_name(&op);
  const bool may_update = self.searching_for_update_.load(std::memory_order_relaxed) &&
                          name.starts_with("Torch-Compiled Region");
  self.StartOp(op, name, may_update ? self.python_.FindRunningOptimizer() : 0);
  return nullptr;
}

Gradients TorchHooks::OnBackward(void* engine, const void* roots, const void* inputs,
                                 bool keep_graph, bool create_graph, bool accumulate,
                                 const void* outputs) {
  TorchHooks& self = *g_hooks;
  Gradients gradients{};
  auto execute = [&] {
    gradients =
        self.abi_.execute(engine, roots, inputs, keep_graph, create_graph, accumulate, outputs);
  };
  // Activation checkpointing runs passes inside a pass.
  if (!self.attached() || !self.allowed_ || self.abi_.get_graph_task_id() != -1 ||
      self.IsCompilerTracing()) {
    execute();
    return gradients;
  }
  self.FindProcessGroup();
  self.ReportBackwardEvent(LoopEvent::Type::kBackwardBegin);
  CallWithUnwindHook(execute, OnBackwardFailure);
  self.ReportBackwardEvent(LoopEvent::Type::kBackwardEnd);
  return gradients;
}

// A DataLoader's iterator has no range while it starts its workers, but it first draws their seed.
void* TorchHooks::OnFillRandom(void* tensor, void* generator) {
  TorchHooks& self = *g_hooks;
  if (self.attached() && self.allowed_ && self.IsTrainingThread() &&
      self.python_.IsCreatingLoaderIterator()) {
    self.ReportLoaderStart();
  }
  return self.abi_.fill_random(tensor, generator);
}

// torch.compile runs backward passes on fake tensors, which compute no gradients.
bool TorchHooks::IsCompilerTracing() const {
  return abi_.is_dispatch_mode_enabled != nullptr && abi_.is_dispatch_mode_enabled() &&
         python_.IsCompiling();
}

// A job creates its process group before or soon after it starts to train, so the searches become
// exponentially rarer.
void TorchHooks::FindProcessGroup() {
  if (process_group().size != 0) return;
  const uint64_t request_count = ++process_group_request_count_;
  if (request_count > kProcessGroupSearchCount && !std::has_single_bit(request_count)) return;
  const platform::ProcessGroup group = python_.FindDefaultProcessGroup();
  if (group.size > 1) process_group_ = group;
}

void TorchHooks::OnBackwardFailure() {
  g_hooks->ReportBackwardEvent(LoopEvent::Type::kBackwardFailure);
}

// A forked child inherits the op hook, and has no collector that would end the window.
[[gnu::noinline]] void TorchHooks::DisableOpHook() {
  CatchExceptions(Component::kTorch, [&] {
    SetFlag(in_window_, false);
    SetFlag(op_hook_forced_, false);
    SetFlag(searching_for_update_, false);
  });
}

[[gnu::noinline]] void TorchHooks::ReportLoaderStart() {
  WithEventSink(Component::kTorch, [&](Recorder& recorder, ThreadEventBuffer& buffer) {
    if (buffer.HasOpenScope(Role::kFetch)) return;
    recorder.OnLoopEvent({abi_.is_grad_enabled() ? LoopEvent::Type::kLoaderStart
                                                 : LoopEvent::Type::kEvaluationFetch});
  });
}

[[gnu::noinline]] void TorchHooks::StartRange(const RecordFunction& range, std::string_view name,
                                              uint64_t optimizer) {
  WithEventSink(Component::kTorch, [&](Recorder& recorder, ThreadEventBuffer& buffer) {
    const bool compiled = IsCompiledRegion(name);
    Scope scope{GetScopeToken(range),
                compiled ? buffer.Intern(name, true) : buffer.InternRangeName(name),
                ScopeKind::kRange};
    if (IsOptimizerStep(name)) {
      scope.role = Role::kUpdate;
      const int passes = passes_since_update_.exchange(0);
      if (passes != 0) passes_per_eager_update_ = passes;
      // As with torch.func.grad, the compiled code may have computed the gradients.
      if (OpProbe::TakeCompiledCall() && passes == 0)
        recorder.OnLoopEvent({LoopEvent::Type::kCompiledCall});
      SetFlag(searching_for_update_, false);
    } else if (IsFetch(name) && IsTrainingThread() && !buffer.HasOpenScope(Role::kFetch)) {
      if (abi_.is_grad_enabled()) {
        scope.role = Role::kFetch;
      } else {
        recorder.OnLoopEvent({LoopEvent::Type::kEvaluationFetch});
      }
    } else if (compiled) {
      scope.kind = ScopeKind::kWrapper;
    }
    recorder.Enter(buffer, scope, optimizer != 0 ? optimizer : scope.name);
  });
}

[[gnu::noinline]] void TorchHooks::StartOp(const RecordFunction& op, std::string_view name,
                                           uint64_t optimizer) {
  WithEventSink(Component::kTorch, [&](Recorder& recorder, ThreadEventBuffer& buffer) {
    Scope scope{GetScopeToken(op), kNoName, ScopeKind::kUnrecorded};
    // This op only wraps a backward node, which follows under its own name.
    if (!name.starts_with("autograd::engine::evaluate_function")) {
      const bool compiled = IsCompiledRegion(name);
      scope.name = buffer.Intern(name, compiled);
      scope.kind = compiled ? ScopeKind::kWrapper : ScopeKind::kOp;
    }
    if (optimizer != 0) {
      scope.role = Role::kUpdate;
      passes_since_update_ = 0;
      passes_per_eager_update_ = 0;
      SetFlag(searching_for_update_, false);
    }
    recorder.Enter(buffer, scope, optimizer);
    // Another thread, such as a loader's, shares the stream, so its ops would include the training
    // thread's work.
    if (recorder.ShouldTimeOps() && !IsHostOnlyOp(name) &&
        (IsTrainingThread() || abi_.get_graph_task_id() != -1)) {
      recorder.TimeInnermostScope(buffer);
    }
  });
}

void TorchHooks::OnScopeEnd(const RecordFunction& function, void*) {
  WithEventSink(Component::kTorch, [&](Recorder& recorder, ThreadEventBuffer& buffer) {
    recorder.Exit(buffer, GetScopeToken(function));
  });
}

[[gnu::noinline]] void TorchHooks::ReportBackwardEvent(LoopEvent::Type type) {
  WithEventSink(Component::kTorch, [&](Recorder& recorder, ThreadEventBuffer& buffer) {
    training_thread_ = pthread_self();
    recorder.OnLoopEvent({type});
    if (type == LoopEvent::Type::kBackwardBegin) return SetFlag(searching_for_update_, false);
    if (buffer.HasOpenScope(Role::kUpdate)) return;  // a closure's pass
    const int passes = passes_since_update_ =
        std::min(passes_since_update_ + 1, kMaxPassesToSearch);
    SetFlag(searching_for_update_,
            passes > passes_per_eager_update_ && passes < kMaxPassesToSearch);
  });
}

// A data fetch on any other thread does not delay a step. Until the first backward pass, the main
// thread is assumed to be the training thread.
bool TorchHooks::IsTrainingThread() const {
  const pthread_t training_thread = training_thread_;
  return training_thread != pthread_t{}
             ? pthread_equal(training_thread, pthread_self()) != 0
             : syscall(SYS_gettid) == getpid();  // gettid needs glibc 2.30
}

}  // namespace stepscope::torch
