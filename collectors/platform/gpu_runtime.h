// The process's GPU runtime. This class encapsulates all differences between CUDA and HIP.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "collectors/core/types/gpu.h"
#include "collectors/core/types/stream.h"
#include "collectors/platform/gpu_functions.h"
#include "common/base/clock.h"

namespace stepscope::platform {

enum class EventStatus : uint8_t { kPending, kDone, kFailed };

// Calls the CUDA driver or the HIP runtime that the job has loaded. It never initializes the
// runtime and never waits for the GPU. A failed call is written to the debug log, unless the last
// logged failure of that function had the same code.
//
// Threads: thread-safe, with no lock of its own. Load() and LoadIfLibrariesChanged() take the
// dynamic linker's locks until a runtime is bound.
class GpuRuntime {
 public:
  // A context that was reset keeps its address, but its events become invalid and its ID changes.
  using ContextId = unsigned long long;

  ~GpuRuntime() { delete binding_; }

  // Binds to a runtime if the process has already loaded one. The first binding is permanent.
  void Load();
  // Like Load(), but almost free unless the process has loaded a library since the last call.
  void LoadIfLibrariesChanged();
  bool is_hip() const { return is_loaded() && functions().get_hsa_system_info; }
  // A forked child cannot use a runtime that its parent has initialized.
  void AfterForkInChild() { disabled_by_fork_ = context_observed_.load(); }

  // Return null and -1 if the calling thread has no context. Under HIP, the context is a
  // pseudo-handle derived from the index of an active device.
  void* GetCurrentContext() const;
  int GetCurrentDevice() const;
  // Returns null under HIP, or if the driver call fails.
  void* GetStreamContext(void* stream) const;
  // Returns std::nullopt if `context` has been destroyed.
  std::optional<ContextId> GetContextId(void* context) const;
  // `handle` must belong to the calling thread's context. The result's context is null if the
  // thread has no context or the stream's capture status cannot be queried.
  Stream QueryStream(void* handle) const;

  // Returns the devices on which the process has a primary context.
  std::vector<uint8_t> ListActiveDevices() const;
  // Unknown fields are empty.
  Gpu GetDeviceInfo(int device) const;
  // The CUDA driver's version, such as "580.65.06". Empty under HIP, or if unknown.
  std::string driver_version() const { return is_loaded() ? binding_.load()->driver_version : ""; }

  // These require a valid context, and a `stream` that is not capturing. They return null or false
  // if the driver call fails.
  void* CreateEvent() const;
  bool RecordEvent(void* event, void* stream) const;
  bool AddCallback(void* stream, GpuFunctions::Callback callback, void* data) const;
  // Keeps the calling thread's driver calls from invalidating a graph capture. Only for threads
  // that the library owns, because the mode is not restored.
  void SetRelaxedCaptureMode() const;
  // These never invalidate a graph capture, whichever thread began it.
  EventStatus QueryEvent(void* event) const;
  std::optional<Duration> GetElapsedTime(void* start, void* stop) const;

 private:
  struct Binding {
    GpuFunctions functions;
    std::string driver_version;
  };

  bool is_loaded() const { return binding_ != nullptr; }
  const GpuFunctions& functions() const { return binding_.load()->functions; }
  bool IsUsable() const;
  std::optional<bool> IsDeviceActive(int device) const;
  bool CheckResult(int result) const;

  std::atomic<uint64_t> last_load_count_ = 0;
  std::atomic<const Binding*> binding_ = nullptr;
  mutable std::atomic<bool> context_observed_ = false;
  std::atomic<bool> disabled_by_fork_ = false;
};

}  // namespace stepscope::platform
