// Observes PyTorch's ops, ranges, data fetches, backward passes and optimizer steps.
#pragma once

#include <atomic>
#include <string_view>

#include "collectors/core/recording/loop_event.h"
#include "collectors/platform/gpu_runtime.h"
#include "collectors/platform/python_interpreter.h"
#include "collectors/sources/torch/op_probe.h"
#include "collectors/sources/torch/torch_abi.h"
#include "common/base/mutex.h"
#include "common/model/collector_state.h"

namespace stepscope::torch {

// Thread-safe. The hooks run on the job's threads. PyTorch keeps them permanently, also in a forked
// child, so there is one instance per process and it is never destroyed.
// Lock order: after Recorder, before PyTorch's callback lock.
class TorchHooks {
 public:
  // Installs the hooks, unless PyTorch is not loaded or an earlier call found it. Takes the dynamic
  // linker's lock.
  void Attach();
  // Lets Attach() hook a PyTorch that is newer than kMaxTestedVersion.
  void AllowUntestedVersion() { untested_version_allowed_ = true; }
  void AfterForkInChild();

  void SetAllowed(bool allowed, bool ops_allowed);
  // The op hook costs about 1 us per op, so it is enabled only in a window or while it is forced.
  void SetInWindow(bool in_window);
  void SetOpHookForced(bool forced);

  CollectorState GetState();
  bool attached() const { return attached_.load(std::memory_order_acquire); }
  // Returns the calling thread's stream on `device`, or `std::nullopt` without a GPU build.
  std::optional<void*> GetCurrentStream(int device) const;
  // Returns the stream on which to time a loop event of the calling thread.
  Stream GetLoopStream(const platform::GpuRuntime& gpu_runtime,
                       recording::LoopEvent::Type type) const;
  void SetOpQuery(recording::OpQuery query);
  // Returns the default process group of torch.distributed. Its size is 0 until a hook has seen it.
  platform::ProcessGroup process_group() const { return process_group_; }
  // See recording::LoopEvent::forward_progress.
  uint64_t GetForwardProgress() const;

  // Held across a fork, because PyTorch switches hooks under a lock that every op may need.
  Mutex& mutex() { return mutex_; }

 private:
  static RecordFunctionCallback::Context OnRangeStart(const RecordFunction& range);
  static RecordFunctionCallback::Context OnOpStart(const RecordFunction& op);
  static void OnScopeEnd(const RecordFunction& function, void*);
  static Gradients OnBackward(void* engine, const void* roots, const void* inputs, bool keep_graph,
                              bool create_graph, bool accumulate, const void* outputs);
  static void OnBackwardFailure();
  static void* OnFillRandom(void* tensor, void* generator);

  bool VerifySupport(const platform::SharedLibrary& libtorch);
  void PatchPythonBindings();
  bool IsCompilerTracing() const;
  void FindProcessGroup();
  void DisableOpHook();
  void ReportLoaderStart();
  void StartRange(const RecordFunction& range, std::string_view name, uint64_t optimizer);
  void StartOp(const RecordFunction& op, std::string_view name, uint64_t optimizer);
  void ReportBackwardEvent(recording::LoopEvent::Type type);
  bool IsTrainingThread() const;
  void SetFlag(std::atomic<bool>& flag, bool value);
  void UpdateHooks() STEPSCOPE_REQUIRES(mutex_);

  TorchAbi abi_;
  platform::PythonInterpreter python_;
  std::atomic<bool> untested_version_allowed_ = false;
  std::atomic<bool> attach_started_ = false;
  std::atomic<bool> attached_ = false;
  std::atomic<pthread_t> training_thread_{};
  std::atomic<platform::ProcessGroup> process_group_;
  std::atomic<uint64_t> process_group_request_count_ = 0;

  std::atomic<bool> allowed_ = true;
  std::atomic<bool> ops_allowed_ = true;
  std::atomic<bool> in_window_ = false;
  std::atomic<bool> op_hook_forced_ = false;
  // A compiled optimizer has no range, so after a backward pass the ops are searched for it.
  std::atomic<bool> searching_for_update_ = false;
  std::atomic<int> passes_per_eager_update_ = 0;
  std::atomic<int> passes_since_update_ = 0;

  Mutex mutex_;
  OpProbe op_probe_{abi_, mutex_};
  CollectorState state_ STEPSCOPE_GUARDED_BY(mutex_) =
      CollectorState::Unavailable(StateReason::kNotLoaded);
  uint64_t range_hook_ STEPSCOPE_GUARDED_BY(mutex_) = 0;
  uint64_t op_hook_ STEPSCOPE_GUARDED_BY(mutex_) = 0;
  bool range_hook_enabled_ STEPSCOPE_GUARDED_BY(mutex_) = true;
  bool op_hook_enabled_ STEPSCOPE_GUARDED_BY(mutex_) = true;
};

}  // namespace stepscope::torch
