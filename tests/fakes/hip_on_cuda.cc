// Implements the HIP functions that the collector calls on top of the CUDA driver, so that the HIP
// code path can run on an NVIDIA GPU or on the fake driver. It also checks GpuFunctions against
// the vendors' headers at compile time.
#include <cuda.h>

#include <type_traits>
#include <utility>

#include "collectors/platform/gpu_functions.h"

#define __HIP_PLATFORM_AMD__
#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
#include <hsa/hsa.h>
#pragma GCC visibility pop

// The fake driver has only version 1 of these functions.
#undef cuDeviceGetUuid
#undef cuEventElapsedTime
extern "C" decltype(cuDeviceGetUuid_v2) cuDeviceGetUuid;
extern "C" decltype(cuEventElapsedTime_v2) cuEventElapsedTime;

namespace {

using Table = stepscope::platform::GpuFunctions;

// Whether a value of the table's type `Declared` is passed in the same way as the type `Vendor`.
template <typename Declared, typename Vendor>
constexpr bool kIsAbiCompatible = std::is_same_v<Declared, Vendor>;
template <typename Vendor>
constexpr bool kIsAbiCompatible<int, Vendor> =
    sizeof(Vendor) == sizeof(int) && !std::is_floating_point_v<Vendor>;
template <typename Declared, typename Vendor>
constexpr bool kIsAbiCompatible<Declared*, Vendor*> =
    std::is_void_v<Declared> || kIsAbiCompatible<Declared, Vendor>;
template <typename Vendor>
constexpr bool kIsAbiCompatible<Table::Uuid*, Vendor*> = sizeof(Table::Uuid) == sizeof(Vendor);
template <typename DeclaredResult, typename... Declared, typename VendorResult, typename... Vendor>
constexpr bool kIsAbiCompatible<DeclaredResult (*)(Declared...), VendorResult (*)(Vendor...)> =
    kIsAbiCompatible<DeclaredResult, VendorResult> && (kIsAbiCompatible<Declared, Vendor> && ...);

template <typename Declared, typename... Vendor>
constexpr bool MatchesSignatures(Declared Table::*, Vendor...) {
  return (kIsAbiCompatible<decltype(Declared::address), Vendor> && ...);
}

static_assert(!MatchesSignatures(&Table::record_event, hipEventCreateWithFlags));
static_assert(MatchesSignatures(&Table::create_event, cuEventCreate, hipEventCreateWithFlags));
static_assert(MatchesSignatures(&Table::record_event, cuEventRecord, hipEventRecord));
static_assert(MatchesSignatures(&Table::get_elapsed_time, cuEventElapsedTime, hipEventElapsedTime));
static_assert(MatchesSignatures(&Table::exchange_capture_mode, cuThreadExchangeStreamCaptureMode,
                                hipThreadExchangeStreamCaptureMode));
static_assert(MatchesSignatures(&Table::is_capturing, cuStreamIsCapturing, hipStreamIsCapturing));
static_assert(MatchesSignatures(&Table::get_current_device, cuCtxGetDevice, hipGetDevice));
static_assert(MatchesSignatures(&Table::get_device_state, cuDevicePrimaryCtxGetState,
                                hipDevicePrimaryCtxGetState));
static_assert(MatchesSignatures(&Table::get_device_uuid, cuDeviceGetUuid, hipDeviceGetUuid));
static_assert(MatchesSignatures(&Table::get_device_name, cuDeviceGetName, hipDeviceGetName));
static_assert(MatchesSignatures(&Table::add_callback, cuStreamAddCallback, hipStreamAddCallback));
static_assert(MatchesSignatures(&Table::query_event, cuEventQuery));
static_assert(MatchesSignatures(&Table::get_current_context, cuCtxGetCurrent));
static_assert(MatchesSignatures(&Table::get_context_id, cuCtxGetId));
static_assert(MatchesSignatures(&Table::get_stream_context, cuStreamGetCtx));
static_assert(MatchesSignatures(&Table::clear_last_error, hipGetLastError));
static_assert(MatchesSignatures(&Table::get_hsa_system_info, hsa_system_get_info));

template <typename... Vendor>
constexpr bool MatchesValues(int declared, Vendor... vendor) {
  return ((declared == static_cast<int>(vendor)) && ...);
}

static_assert(MatchesValues(Table::kSuccess, CUDA_SUCCESS, hipSuccess, HSA_STATUS_SUCCESS));
static_assert(MatchesValues(Table::kInvalidDevice, CUDA_ERROR_INVALID_DEVICE,
                            hipErrorInvalidDevice));
static_assert(MatchesValues(Table::kNotReady, CUDA_ERROR_NOT_READY, hipErrorNotReady));
static_assert(MatchesValues(Table::kNotCapturing, CU_STREAM_CAPTURE_STATUS_NONE,
                            hipStreamCaptureStatusNone));
static_assert(MatchesValues(Table::kRelaxedCapture, CU_STREAM_CAPTURE_MODE_RELAXED,
                            hipStreamCaptureModeRelaxed));
static_assert(MatchesValues(0, CU_EVENT_DEFAULT, hipEventDefault, HSA_SYSTEM_INFO_VERSION_MAJOR));

thread_local hipError_t t_last_error = hipSuccess;

// CUDA and HIP use the same error codes, and the same representation for handles and enums.
template <typename... Parameters, typename... Arguments>
hipError_t CallCuda(CUresult (*function)(Parameters...), Arguments... arguments) {
  const auto result = static_cast<hipError_t>(function((Parameters)arguments...));
  if (result != hipSuccess) t_last_error = result;
  return result;
}

}  // namespace

hsa_status_t hsa_system_get_info(hsa_system_info_t, void*) {
  CUcontext context = nullptr;
  return cuCtxGetCurrent(&context) == CUDA_SUCCESS ? HSA_STATUS_SUCCESS
                                                   : HSA_STATUS_ERROR_NOT_INITIALIZED;
}

hipError_t hipGetLastError() { return std::exchange(t_last_error, hipSuccess); }
hipError_t hipGetDevice(int* device) { return CallCuda(cuCtxGetDevice, device); }

hipError_t hipDevicePrimaryCtxGetState(hipDevice_t device, unsigned* flags, int* active) {
  return CallCuda(cuDevicePrimaryCtxGetState, device, flags, active);
}

hipError_t hipDeviceGetUuid(hipUUID* uuid, hipDevice_t device) {
  return CallCuda(cuDeviceGetUuid, uuid, device);
}

hipError_t hipDeviceGetName(char* name, int size, hipDevice_t device) {
  return CallCuda(cuDeviceGetName, name, size, device);
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned flags) {
  return CallCuda(cuEventCreate, event, flags);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return CallCuda(cuEventRecord, event, stream);
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t stop) {
  return CallCuda(cuEventElapsedTime, milliseconds, start, stop);
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  return CallCuda(cuThreadExchangeStreamCaptureMode, mode);
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return CallCuda(cuStreamIsCapturing, stream, status);
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void* data,
                                unsigned flags) {
  return CallCuda(cuStreamAddCallback, stream, reinterpret_cast<void*>(callback), data, flags);
}
