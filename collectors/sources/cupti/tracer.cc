#include "collectors/sources/cupti/tracer.h"

#include <array>
#include <cstdlib>
#include <format>
#include <thread>

#include "collectors/core/recording/event_sink.h"
#include "collectors/sources/cupti/launch_leak.h"
#include "common/base/debug_assert.h"
#include "common/base/exception_guard.h"
#include "common/base/log.h"

namespace stepscope::cupti {
namespace {

// No API records: they would add 20 to 30% to a launch-bound job, even after a pause.
constexpr std::array kWindowKinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                  CUPTI_ACTIVITY_KIND_MEMSET};
// Peer-to-peer copies are rare, so this kind stays enabled. If the last kind is disabled while
// another thread is inside a launch, CUPTI gives all that thread's later launches the same ID.
constexpr CUpti_ActivityKind kAlwaysEnabledKind = CUPTI_ACTIVITY_KIND_MEMCPY2;

// Each device buffer takes 4 MiB of GPU memory and holds 100,000 records. If CUPTI fails to reuse
// them, this limit drops records long before the job runs out of memory.
constexpr size_t kDeviceBufferLimit = 7;
constexpr size_t kDefaultDeviceBufferLimit = 250;

// How long a pause that cannot be deferred waits for other threads' driver calls to return.
constexpr Duration kQuiesceTimeout = 200ms;

constinit ActivityBufferPool* g_buffer_pool = nullptr;
// A client that registers no timestamp callback expects CUPTI's default clock.
constinit std::atomic<bool> g_use_default_clock = false;

constinit thread_local bool t_in_untraced_call = false;

// The first argument of each graph function is the executable graph, or a pointer to it.
void* GetFirstArgument(const CUpti_CallbackData& call) {
  return *static_cast<void* const*>(call.functionParams);
}

LaunchTable::Launch MakeLaunchOnThisThread(uint32_t number) {
  const recording::EventSink* const sink = recording::g_event_sink;
  recording::ThreadEventBuffer* const buffer =
      sink != nullptr ? sink->events.FindThreadBuffer() : nullptr;
  if (buffer == nullptr) return {Now(), number, kNoThread};
  return {buffer->ReadTime(), number, buffer->index()};
}

uint64_t ReadTimestamp() {
  return g_use_default_clock.load(std::memory_order_relaxed) ? ReadClock(CLOCK_REALTIME).count()
                                                             : ToNanoseconds(Now());
}

void OnBufferRequested(uint8_t** buffer, size_t* size, size_t* max_records) {
  *buffer = nullptr;
  *size = 0;
  *max_records = 0;
  CatchExceptions(Component::kCupti, [&] { g_buffer_pool->AllocateBuffer(buffer, size); });
}

void OnBufferCompleted(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t valid_bytes) {
  CatchExceptions(Component::kCupti, [&] { g_buffer_pool->CompleteBuffer(buffer, valid_bytes); });
}

// A job that calls stepscope_start() may be running under Nsight Systems, which CUDA loads later.
std::expected<void, CuptiError> CheckInjectedTool() {
  const char* const path = std::getenv("CUDA_INJECTION64_PATH");
  int (*start)() = nullptr;
  if (path == nullptr || *path == 0 ||
      platform::SharedLibrary::FindLoaded({path}).Bind("stepscope_start", start)) {
    return {};
  }
  return std::unexpected(
      CuptiError{StateReason::kOtherTool, std::format("CUDA_INJECTION64_PATH is {}", path)});
}

StateReason ToStateReason(CUptiResult code) {
  switch (code) {
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      return StateReason::kOtherTool;
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      return StateReason::kNoPermission;
    default:
      return StateReason::kCallFailed;
  }
}

}  // namespace

bool Tracer::Attach() {
  // These take the dynamic linker's lock, whose holder may be waiting for `mutex_`.
  const auto loaded = CheckInjectedTool().and_then([&] { return api_.Load(); });
  if (loaded) launch_leak::Watch();
  const MutexLock lock(mutex_);
  STEPSCOPE_DEBUG_ASSERT(activity_ == Activity::kNotStarted);
  g_buffer_pool = &buffers_;
  if (!loaded) {
    state_ = CollectorState::Unavailable(loaded.error().reason);
    load_error_ = loaded.error().message;
    LogDebug("not attaching CUPTI: {}", load_error_);
    return false;
  }
  state_ = {};
  CheckResult(subscriber_.Subscribe());
  if (!state_.active()) return false;
  CheckResult(subscriber_.EnableDriverCallbacks());
  if (NeedsRegistration()) RegisterCallbacks();
  if (!state_.active()) return true;
  // Even outside a window: a graph instantiated before the first enable reports copies as kernels.
  SetRecording(true);
  TrySwitch();
  LogDebug("attached CUPTI: recording={}", IsRecording());
  return true;
}

void Tracer::DisablePermanently() {
  LogDebug("not attaching CUPTI: collectors.cupti is false while CUDA initializes");
  const MutexLock lock(mutex_);
  state_ = CollectorState::Unavailable(StateReason::kOffAtStart);
}

void Tracer::SetDeviceBufferLimit(size_t buffer_count) {
  size_t value_size = sizeof buffer_count;
  api_.set_attribute(CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_POOL_LIMIT, &value_size, &buffer_count);
}

void Tracer::CheckResult(CallResult result) {
  if (result.ok()) return;
  RecordInternalError(Component::kCupti, result.function);
  if (!state_.active()) return;
  state_ = CollectorState::Unavailable(ToStateReason(result.code));
  failed_call_ = result;
}

// Runs again after another client, which replaces the callbacks and restores none of them.
void Tracer::RegisterCallbacks() {
  ownership_ = Ownership::kRegistered;
  g_use_default_clock = false;
  SetDeviceBufferLimit(kDeviceBufferLimit);
  CheckResult(api_.register_timestamp_callback(ReadTimestamp));
  if (state_.active()) CheckResult(api_.register_callbacks(OnBufferRequested, OnBufferCompleted));
  if (state_.active()) CheckResult(api_.enable(kAlwaysEnabledKind));
}

void Tracer::OnCallBegin(DriverCallKind kind, const CUpti_CallbackData& call) {
  using enum DriverCallKind;
  if (kind == kGraphDestroy) graphs_.Remove(GetFirstArgument(call));
  // An upload does part of the work of a first launch.
  const bool runs_graph = kind == kGraphLaunch || kind == kGraphUpload;
  if (runs_graph && HasPaused() && graphs_.IsNew(GetFirstArgument(call))) PauseForFirstLaunch();
  barrier_.EnterCall();
  if (kind == kLaunch) launch_leak::OnLaunchBegin();
  if (kind == kGraphLaunch) CatchExceptions(Component::kCupti, [&] { RecordGraphLaunch(call); });
  const bool switch_pending = switch_pending_;
  const bool missed = in_window_ && (!IsRecording() || switch_pending);
  const uint32_t number = counter_.OnCallBegin(kind, missed);
  if (IsRecording()) {
    LaunchTable::Launch launch = MakeLaunchOnThisThread(number);
    launch.missed_count = counter_.missed_count();
    if (switch_pending) launch.time = LaunchTable::kAfterWindow;
    launches_.Insert(call.correlationId, launch);
  } else if (switch_pending) {
    missed_launches_ = true;
  }
}

void Tracer::RecordGraphLaunch(const CUpti_CallbackData& call) {
  const auto id = IsRecording() ? std::optional(call.correlationId) : std::nullopt;
  const std::optional<uint32_t> previous_id = graphs_.RecordLaunch(GetFirstArgument(call), id);
  // GraphRepair can infer only the pause at a window's end.
  if (previous_id && !id && in_window_) launches_.MarkReplayedWhilePaused(*previous_id);
}

void Tracer::PauseForFirstLaunch() {
  MutexLock lock(mutex_);
  t_in_untraced_call = true;
  ++untraced_call_count_;
  WaitForSwitch(lock);
}

void Tracer::OnCallEnd(DriverCallKind kind, const CUpti_CallbackData& call) {
  const bool succeeded = *static_cast<const CUresult*>(call.functionReturnValue) == CUDA_SUCCESS;
  counter_.OnCallEnd(kind, succeeded);
  if (kind == DriverCallKind::kLaunch) launch_leak::OnLaunchEnd();
  if (kind == DriverCallKind::kGraphInstantiate && succeeded) {
    CatchExceptions(Component::kCupti,
                    [&] { graphs_.Add(*static_cast<void**>(GetFirstArgument(call))); });
  }
  const bool was_last_call = barrier_.LeaveCall();
  if (std::exchange(t_in_untraced_call, false)) {
    const MutexLock lock(mutex_);
    STEPSCOPE_DEBUG_ASSERT(untraced_call_count_ > 0);
    --untraced_call_count_;
    if (ShouldRecord()) missed_launches_ = true;
    TrySwitch();
  } else if (was_last_call && switch_pending_) {
    // The lock's holder may be waiting for the GPU. A later call or flush then retries.
    if (!mutex_.try_lock()) return;
    const MutexLock lock(mutex_, std::adopt_lock);
    TrySwitch();
  }
}

void Tracer::SetInWindow(bool in_window) {
  const MutexLock lock(mutex_);
  in_window_ = in_window;
  TrySwitch();
}

void Tracer::SetAllowed(bool allowed) {
  const MutexLock lock(mutex_);
  if (std::exchange(allowed_, allowed) == allowed) return;
  buffers_.RecordLoss(0);  // an open window is only partially traced
  TrySwitch();
}

void Tracer::TrySwitch() {
  switch_pending_ = ShouldRecord() != IsRecording() || NeedsRegistration();
  if (switch_pending_) {
    barrier_.RunIfQuiescent([this]() STEPSCOPE_NO_THREAD_SAFETY_ANALYSIS { ApplySwitch(); });
  }
  if (!switch_pending_) barrier_.UnblockCalls();
}

// The analysis cannot tell that `lock` holds `mutex_`.
void Tracer::WaitForSwitch(MutexLock& lock) STEPSCOPE_NO_THREAD_SAFETY_ANALYSIS {
  TrySwitch();
  for (const TimePoint deadline = Now() + kQuiesceTimeout; switch_pending_ && Now() < deadline;) {
    lock.unlock();
    std::this_thread::sleep_for(100us);
    lock.lock();
    TrySwitch();
  }
  if (switch_pending_) {
    LogDebug("cannot pause CUPTI safely: driver calls are still active after {} s",
             ToSeconds(kQuiesceTimeout));
  }
}

void Tracer::ApplySwitch() {
  if (NeedsRegistration()) RegisterCallbacks();
  // After a failed enable, a second iteration disables the kinds that were enabled.
  while (ShouldRecord() != IsRecording()) SetRecording(!IsRecording());
  switch_pending_ = false;
}

void Tracer::SetRecording(bool recording) {
  if (recording) {
    activity_ = HasPaused() ? Activity::kResumed : Activity::kRunningSinceAttach;
  } else {
    activity_ = Activity::kPaused;
  }
  for (const CUpti_ActivityKind kind : kWindowKinds) {
    CheckResult(recording ? api_.enable(kind) : api_.disable(kind));
  }
}

void Tracer::Flush(bool force) {
  const MutexLock lock(mutex_);
  if (IsReleased()) return;
  FlushLocked(force);
  TrySwitch();
}

void Tracer::FlushLocked(bool force) {
  if (!buffers_.HasOutstandingBuffers()) return;
  if (force) LogDebug("forcing a CUPTI flush; records of unfinished work are lost");
  CheckResult(api_.flush_all(force ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0));
  size_t dropped_count = 0;
  api_.get_dropped_records(nullptr, 0, &dropped_count);
  if (dropped_count != 0) LogDebug("CUPTI dropped {} records", dropped_count);
  if (force || dropped_count != 0) buffers_.RecordLoss(dropped_count);
}

RecordBatch Tracer::TakeRecords() {
  RecordBatch batch = buffers_.TakeRecords(counter_.launch_count());
  batch.has_missed_launches = missed_launches_.exchange(false);
  // Outstanding buffers may then never complete, so the pipeline must not wait for them.
  if (!CanTrace()) batch.complete_until = Now();
  return batch;
}

void Tracer::ReleaseToClient() {
  MutexLock lock(mutex_);
  if (IsReleased()) return;
  ownership_ = Ownership::kReleased;
  WaitForSwitch(lock);
  ApplySwitch();  // even after a timeout, because the client is about to switch anyway
  barrier_.UnblockCalls();
  // An outstanding buffer would be passed to the client's completion callback.
  FlushLocked(false);
  FlushLocked(true);
  g_use_default_clock = true;
  SetDeviceBufferLimit(kDefaultDeviceBufferLimit);
}

void Tracer::ReclaimFromClient() {
  const MutexLock lock(mutex_);
  if (ownership_ != Ownership::kReleased || !state_.active()) return;
  ownership_ = Ownership::kUnregistered;
  TrySwitch();
}

CollectorState Tracer::GetState() {
  const MutexLock lock(mutex_);
  if (IsDetached()) return CollectorState::Unavailable(StateReason::kDetached);
  if (!allowed_) return CollectorState::Off();
  if (IsReleased() && state_.active()) return {Availability::kYielded, StateReason::kProfiler};
  return state_;
}

std::string Tracer::GetErrorMessage() {
  if (IsDetached()) return "another client called cuptiFinalize";
  const MutexLock lock(mutex_);
  return failed_call_.ok() ? load_error_ : failed_call_.FormatError();
}

bool Tracer::CanTrace() {
  const MutexLock lock(mutex_);
  return state_.active() && allowed_ && !IsDetached();
}

}  // namespace stepscope::cupti
