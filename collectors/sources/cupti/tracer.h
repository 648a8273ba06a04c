// Controls CUPTI's activity tracing. CUPTI is enabled once and afterwards only paused and resumed,
// because a detach or a late attach waits for the GPU and can deadlock or crash a job.
#pragma once

#include <atomic>
#include <string>

#include "collectors/sources/cupti/activity_buffer_pool.h"
#include "collectors/sources/cupti/callback_subscriber.h"
#include "collectors/sources/cupti/graph_registry.h"
#include "collectors/sources/cupti/launch_counter.h"
#include "collectors/sources/cupti/quiescence_barrier.h"
#include "common/base/mutex.h"
#include "common/model/collector_state.h"

namespace stepscope::cupti {

// Thread-safe. At most one instance per process may attach, and it must never be destroyed.
// Lock order: after CuptiInterposer, OpEventsSelector and Recorder; before CUPTI's internal locks
// and ActivityBufferPool.
class Tracer : CallbackSubscriber::Listener {
 public:
  explicit Tracer(NameTable& names) : buffers_(api_, names, launches_) {}

  // Call it when CUDA initializes. Returns whether stepscope became CUPTI's subscriber.
  bool Attach();
  // The alternative to Attach(). CUPTI then costs nothing, and is unavailable until the exit.
  void DisablePermanently();

  // CUPTI records while both are true. A change during a driver call takes effect when it returns.
  void SetInWindow(bool in_window);
  void SetAllowed(bool allowed);

  // `force` also completes the buffers of unfinished work, whose records are lost.
  void Flush(bool force);
  RecordBatch TakeRecords();

  // Between these two calls, another client owns CUPTI and the tracer makes no call to it.
  void ReleaseToClient();
  void ReclaimFromClient();
  // Records that the client has finalized CUPTI. Takes no lock.
  void MarkDetached() { ownership_ = Ownership::kDetached; }
  bool IsDetached() const { return ownership_ == Ownership::kDetached; }

  CollectorState GetState();
  // Describes the failure that made CUPTI unavailable. Empty if there was none.
  std::string GetErrorMessage();
  // Whether windows produce records, or will again after ReclaimFromClient().
  bool CanTrace();
  bool HasSeenGraph() { return buffers_.HasSeenGraph(); }
  // These are valid after Attach() has returned true.
  const CuptiApi& api() const { return api_; }
  CallbackSubscriber& subscriber() { return subscriber_; }

 private:
  // Whose buffer and timestamp callbacks CUPTI has.
  //   kUnregistered -> kRegistered -> kReleased -> kUnregistered, or kDetached (final)
  enum class Ownership : uint8_t { kUnregistered, kRegistered, kReleased, kDetached };
  // The state of the activity kinds that windows record.
  //   kNotStarted -> kRunningSinceAttach -> kPaused <-> kResumed
  enum class Activity : uint8_t { kNotStarted, kRunningSinceAttach, kPaused, kResumed };

  void OnCallBegin(DriverCallKind kind, const CUpti_CallbackData& call) override;
  void OnCallEnd(DriverCallKind kind, const CUpti_CallbackData& call) override;
  void PauseForFirstLaunch();
  void RecordGraphLaunch(const CUpti_CallbackData& call);
  void SetDeviceBufferLimit(size_t buffer_count);

  bool IsReleased() const { return ownership_ >= Ownership::kReleased; }
  bool HasPaused() const { return activity_ >= Activity::kPaused; }
  bool IsRecording() const {
    const Activity activity = activity_;
    return activity == Activity::kRunningSinceAttach || activity == Activity::kResumed;
  }
  bool ShouldRecord() const STEPSCOPE_REQUIRES(mutex_) {
    return state_.active() && in_window_ && allowed_ && !IsReleased() && untraced_call_count_ == 0;
  }
  bool NeedsRegistration() const STEPSCOPE_REQUIRES(mutex_) {
    return state_.active() && ownership_ == Ownership::kUnregistered;
  }

  // A switch brings CUPTI into the state that NeedsRegistration() and ShouldRecord() ask for.
  // TrySwitch() leaves it pending if a driver call is active.
  void TrySwitch() STEPSCOPE_REQUIRES(mutex_);
  void WaitForSwitch(MutexLock& lock) STEPSCOPE_REQUIRES(mutex_);
  void ApplySwitch() STEPSCOPE_REQUIRES(mutex_);
  void RegisterCallbacks() STEPSCOPE_REQUIRES(mutex_);
  void SetRecording(bool recording) STEPSCOPE_REQUIRES(mutex_);
  void FlushLocked(bool force) STEPSCOPE_REQUIRES(mutex_);
  // The first failure makes CUPTI unavailable.
  void CheckResult(CallResult result) STEPSCOPE_REQUIRES(mutex_);

  CuptiApi api_;
  LaunchTable launches_;
  CallbackSubscriber subscriber_{api_, *this};
  ActivityBufferPool buffers_;
  QuiescenceBarrier barrier_;
  LaunchCounter counter_;
  GraphRegistry graphs_;
  std::atomic<bool> missed_launches_ = false;

  // Written with `mutex_` held, except by MarkDetached(). The driver callbacks read them without
  // it.
  std::atomic<Ownership> ownership_ = Ownership::kUnregistered;
  std::atomic<Activity> activity_ = Activity::kNotStarted;
  std::atomic<bool> in_window_ = true;
  std::atomic<bool> switch_pending_ = false;

  Mutex mutex_;
  CollectorState state_ STEPSCOPE_GUARDED_BY(mutex_) =
      CollectorState::Unavailable(StateReason::kCudaNotStarted);
  std::string load_error_ STEPSCOPE_GUARDED_BY(mutex_);
  CallResult failed_call_ STEPSCOPE_GUARDED_BY(mutex_);
  bool allowed_ STEPSCOPE_GUARDED_BY(mutex_) = true;
  int untraced_call_count_ STEPSCOPE_GUARDED_BY(mutex_) = 0;
};

}  // namespace stepscope::cupti
