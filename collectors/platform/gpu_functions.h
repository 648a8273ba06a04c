// The table of CUDA driver and HIP functions that the library calls. It needs neither vendor's
// headers: tests/fakes/hip_on_cuda.cc checks it against both. No function in it waits for the GPU.
#pragma once

#include <array>
#include <optional>

#include "collectors/platform/shared_library.h"

namespace stepscope::platform {

// A driver function that returns a status code, with its symbol name for the debug log.
template <typename... Parameters>
struct GpuFunction {
  int (*address)(Parameters...) = nullptr;
  const char* name = "";
  // The last error code that was logged for this function. Accessed through std::atomic_ref.
  mutable int logged_error = 0;

  explicit operator bool() const { return address != nullptr; }
  int operator()(Parameters... arguments) const { return address(arguments...); }
};

// The functions are bound once, and any thread may then call them.
struct GpuFunctions {
  using Callback = void (*)(void* stream, int status, void* data);
  using Uuid = std::array<char, 16>;

  static constexpr int kSuccess = 0;
  static constexpr int kInvalidDevice = 101;
  static constexpr int kNotReady = 600;
  static constexpr int kNotCapturing = 0;
  static constexpr int kRelaxedCapture = 2;

  // Both return std::nullopt if `library` lacks a required function.
  static std::optional<GpuFunctions> BindCuda(const SharedLibrary& library);
  static std::optional<GpuFunctions> BindHip(const SharedLibrary& library);

  GpuFunction<void** /*event*/, unsigned /*flags*/> create_event;
  GpuFunction<void* /*event*/, void* /*stream*/> record_event;
  GpuFunction<float* /*milliseconds*/, void* /*start*/, void* /*stop*/> get_elapsed_time;
  GpuFunction<int* /*mode*/> exchange_capture_mode;
  GpuFunction<void* /*stream*/, int* /*status*/> is_capturing;
  GpuFunction<int* /*device*/> get_current_device;
  GpuFunction<int /*device*/, unsigned* /*flags*/, int* /*active*/> get_device_state;
  GpuFunction<Uuid*, int /*device*/> get_device_uuid;
  GpuFunction<char* /*name*/, int /*size*/, int /*device*/> get_device_name;
  // Optional, because CUDA plans to remove it.
  GpuFunction<void* /*stream*/, Callback, void* /*data*/, unsigned /*flags*/> add_callback;

  // CUDA only.
  GpuFunction<void* /*event*/> query_event;
  GpuFunction<void** /*context*/> get_current_context;
  GpuFunction<void* /*context*/, unsigned long long* /*id*/> get_context_id;
  GpuFunction<void* /*stream*/, void** /*context*/> get_stream_context;

  // HIP only.
  GpuFunction<> clear_last_error;
  GpuFunction<int /*attribute*/, void* /*value*/> get_hsa_system_info;
};

}  // namespace stepscope::platform
