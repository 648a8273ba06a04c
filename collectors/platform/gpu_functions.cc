#include "collectors/platform/gpu_functions.h"

namespace stepscope::platform {
namespace {

template <typename Function>
bool BindFunction(const SharedLibrary& library, Function& function, const char* name) {
  function.name = name;
  return library.Bind(name, function.address);
}

// Binds the functions that both runtimes have. Returns false if a required one is missing.
bool BindCommonFunctions(const SharedLibrary& library, bool is_hip, GpuFunctions& table) {
  const auto bind = [&](auto& function, const char* cuda_name, const char* hip_name) {
    return BindFunction(library, function, is_hip ? hip_name : cuda_name);
  };
  bind(table.add_callback, "cuStreamAddCallback", "hipStreamAddCallback");
  // Under MIG, version 1 of cuDeviceGetUuid identifies the physical GPU, as dcgm-exporter does.
  return bind(table.create_event, "cuEventCreate", "hipEventCreateWithFlags") &&
         bind(table.record_event, "cuEventRecord", "hipEventRecord") &&
         bind(table.get_elapsed_time, "cuEventElapsedTime", "hipEventElapsedTime") &&
         bind(table.exchange_capture_mode, "cuThreadExchangeStreamCaptureMode",
              "hipThreadExchangeStreamCaptureMode") &&
         bind(table.is_capturing, "cuStreamIsCapturing", "hipStreamIsCapturing") &&
         bind(table.get_current_device, "cuCtxGetDevice", "hipGetDevice") &&
         bind(table.get_device_state, "cuDevicePrimaryCtxGetState",
              "hipDevicePrimaryCtxGetState") &&
         bind(table.get_device_uuid, "cuDeviceGetUuid", "hipDeviceGetUuid") &&
         bind(table.get_device_name, "cuDeviceGetName", "hipDeviceGetName");
}

}  // namespace

std::optional<GpuFunctions> GpuFunctions::BindCuda(const SharedLibrary& library) {
  GpuFunctions table;
  const bool complete = BindCommonFunctions(library, /*is_hip=*/false, table) &&
                        BindFunction(library, table.query_event, "cuEventQuery") &&
                        BindFunction(library, table.get_current_context, "cuCtxGetCurrent") &&
                        BindFunction(library, table.get_context_id, "cuCtxGetId") &&
                        BindFunction(library, table.get_stream_context, "cuStreamGetCtx");
  return complete ? std::optional(table) : std::nullopt;
}

std::optional<GpuFunctions> GpuFunctions::BindHip(const SharedLibrary& library) {
  GpuFunctions table;
  const bool complete = BindCommonFunctions(library, /*is_hip=*/true, table) &&
                        BindFunction(library, table.clear_last_error, "hipGetLastError") &&
                        BindFunction(library, table.get_hsa_system_info, "hsa_system_get_info");
  return complete ? std::optional(table) : std::nullopt;
}

}  // namespace stepscope::platform
