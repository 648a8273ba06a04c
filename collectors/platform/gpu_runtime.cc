#include "collectors/platform/gpu_runtime.h"

#include <algorithm>
#include <format>

#include "common/base/ascii.h"
#include "common/base/debug_assert.h"
#include "common/base/log.h"

namespace stepscope::platform {
namespace {

// Logs `result` unless it is a success or repeats the last logged error of `function`, because the
// same call can fail for every op.
template <typename Function>
void LogIfFailed(const Function& function, int result) {
  if (result == GpuFunctions::kSuccess || result == GpuFunctions::kNotReady) return;
  if (IsDebugLogEnabled() && std::atomic_ref(function.logged_error).exchange(result) != result) {
    LogDebug("{} failed with error {}", function.name, result);
  }
}

// Returns the status code of `function(arguments...)`, and logs a failure.
template <typename Function, typename... Arguments>
int CallDriver(const Function& function, Arguments... arguments) {
  STEPSCOPE_DEBUG_ASSERT(function.address != nullptr);
  const int result = function(arguments...);
  LogIfFailed(function, result);
  return result;
}

// Like CallDriver(), with the calling thread temporarily in relaxed capture mode.
template <typename Function, typename... Arguments>
int CallInRelaxedMode(const GpuFunctions& table, const Function& function, Arguments... arguments) {
  int mode = GpuFunctions::kRelaxedCapture;
  if (const int error = CallDriver(table.exchange_capture_mode, &mode)) return error;
  const int result = CallDriver(function, arguments...);
  CallDriver(table.exchange_capture_mode, &mode);
  return result;
}

// Any HIP call initializes the runtime, possibly before the job has selected its devices or forked.
// Querying HSA, the layer below HIP, has no such side effect.
bool IsHipInitialized(const GpuFunctions& hip) {
  constexpr int kMajorVersionAttribute = 0;
  uint16_t version = 0;
  return hip.get_hsa_system_info(kMajorVersionAttribute, &version) == GpuFunctions::kSuccess;
}

// The driver's version is the suffix of its file name, as in libcuda.so.580.65.06.
std::string GetDriverVersion(const SharedLibrary& cuda) {
  constexpr std::string_view kPrefix = "libcuda.so.";
  std::error_code ignored;
  const std::string name = std::filesystem::canonical(cuda.GetPath(), ignored).filename();
  return name.starts_with(kPrefix) && name != "libcuda.so.1" ? name.substr(kPrefix.size()) : "";
}

std::string FormatUuid(const GpuFunctions::Uuid& uuid) {
  // AMD's UUID is already ASCII.
  if (std::ranges::all_of(uuid, [](char c) { return IsDigit(c) || IsLetter(c); })) {
    return "GPU-" + std::string(uuid.begin(), uuid.end());
  }
  std::string text = "GPU";
  for (size_t i = 0; i < uuid.size(); ++i) {
    if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += std::format("{:02x}", static_cast<uint8_t>(uuid[i]));
  }
  return text;
}

}  // namespace

void GpuRuntime::Load() {
  if (is_loaded()) return;
  const SharedLibrary cuda = SharedLibrary::FindLoaded({"libcuda.so.1"});
  const SharedLibrary hip = SharedLibrary::FindLoaded(
      {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"});
  std::optional<GpuFunctions> table = GpuFunctions::BindHip(hip);
  const bool use_hip = table && (!cuda || IsHipInitialized(*table));
  if (!use_hip) table = GpuFunctions::BindCuda(cuda);
  if (!table) return;
  // One atomic store publishes it, so a thread that loses the race can use the runtime immediately.
  const auto* const binding = new Binding{*table, use_hip ? "" : GetDriverVersion(cuda)};
  if (const Binding* expected = nullptr; binding_.compare_exchange_strong(expected, binding)) {
    LogDebug("using the GPU runtime {}", (use_hip ? hip : cuda).GetLinkMap().l_name);
  } else {
    delete binding;
  }
}

void GpuRuntime::LoadIfLibrariesChanged() {
  if (is_loaded()) return;
  const uint64_t load_count = SharedLibrary::GetLoadCount();
  if (load_count == last_load_count_) return;
  Load();
  last_load_count_ = load_count;
}

bool GpuRuntime::IsUsable() const {
  return is_loaded() && !disabled_by_fork_ && (!is_hip() || IsHipInitialized(functions()));
}

// Returns whether `result` is a success. After a failure it clears HIP's last error, which the job
// would otherwise attribute to its next launch.
bool GpuRuntime::CheckResult(int result) const {
  if (result == GpuFunctions::kSuccess) return true;
  if (is_hip()) functions().clear_last_error();
  return false;
}

// Returns std::nullopt if `device` does not exist or the driver call fails.
std::optional<bool> GpuRuntime::IsDeviceActive(int device) const {
  unsigned flags = 0;
  int active = 0;
  const int result = functions().get_device_state(device, &flags, &active);
  // kInvalidDevice is the normal end of ListActiveDevices().
  if (result != GpuFunctions::kInvalidDevice) LogIfFailed(functions().get_device_state, result);
  if (!CheckResult(result)) return std::nullopt;
  return active != 0;
}

void* GpuRuntime::GetCurrentContext() const {
  void* context = nullptr;
  if (is_hip()) {
    context = reinterpret_cast<void*>(intptr_t{GetCurrentDevice()} + 1);
  } else if (!IsUsable() || !CheckResult(CallDriver(functions().get_current_context, &context))) {
    return nullptr;
  }
  if (context != nullptr && !context_observed_) context_observed_ = true;
  return context;
}

int GpuRuntime::GetCurrentDevice() const {
  int device = 0;
  if (!IsUsable() || !CheckResult(CallDriver(functions().get_current_device, &device))) return -1;
  // HIP returns 0 to a thread that has selected no device, and the library must not activate it.
  return !is_hip() || IsDeviceActive(device).value_or(false) ? device : -1;
}

void* GpuRuntime::GetStreamContext(void* stream) const {
  void* context = nullptr;
  if (IsUsable() && !is_hip()) CallDriver(functions().get_stream_context, stream, &context);
  return context;
}

std::optional<GpuRuntime::ContextId> GpuRuntime::GetContextId(void* context) const {
  auto id = reinterpret_cast<ContextId>(context);
  const bool valid =
      IsUsable() && (is_hip() || CheckResult(CallDriver(functions().get_context_id, context, &id)));
  return valid ? std::optional(id) : std::nullopt;
}

Stream GpuRuntime::QueryStream(void* handle) const {
  void* const context = GetCurrentContext();
  if (context == nullptr) return {};
  int status = GpuFunctions::kNotCapturing;
  // This fails for the default stream while a stream that it synchronizes with is capturing. An
  // event recorded on the default stream would then invalidate that capture.
  if (!CheckResult(CallDriver(functions().is_capturing, handle, &status))) return {};
  return {context, handle, status != GpuFunctions::kNotCapturing};
}

std::vector<uint8_t> GpuRuntime::ListActiveDevices() const {
  std::vector<uint8_t> devices;
  for (uint8_t device = 0; IsUsable() && device < UINT8_MAX; ++device) {
    const std::optional<bool> active = IsDeviceActive(device);
    if (!active) break;
    if (*active) devices.push_back(device);
  }
  return devices;
}

Gpu GpuRuntime::GetDeviceInfo(int device) const {
  GpuFunctions::Uuid uuid{};
  std::array<char, 128> model{};
  if (!IsUsable() || !CheckResult(CallDriver(functions().get_device_uuid, &uuid, device))) {
    return {};
  }
  CallDriver(functions().get_device_name, model.data(), static_cast<int>(model.size() - 1), device);
  return {FormatUuid(uuid), model.data()};
}

void* GpuRuntime::CreateEvent() const {
  void* event = nullptr;
  return CheckResult(CallDriver(functions().create_event, &event, 0U)) ? event : nullptr;
}

bool GpuRuntime::RecordEvent(void* event, void* stream) const {
  return CheckResult(CallDriver(functions().record_event, event, stream));
}

bool GpuRuntime::AddCallback(void* stream, GpuFunctions::Callback callback, void* data) const {
  return functions().add_callback &&
         CheckResult(CallDriver(functions().add_callback, stream, callback, data, 0U));
}

void GpuRuntime::SetRelaxedCaptureMode() const {
  int mode = GpuFunctions::kRelaxedCapture;
  if (context_observed_ && IsUsable()) CallDriver(functions().exchange_capture_mode, &mode);
}

EventStatus GpuRuntime::QueryEvent(void* event) const {
  const GpuFunctions& table = functions();
  float unused = 0;
  // In some HIP releases, hipEventQuery invalidates another thread's capture even in relaxed mode.
  const int result = is_hip()
                         ? CallInRelaxedMode(table, table.get_elapsed_time, &unused, event, event)
                         : CallInRelaxedMode(table, table.query_event, event);
  if (CheckResult(result)) return EventStatus::kDone;
  return result == GpuFunctions::kNotReady ? EventStatus::kPending : EventStatus::kFailed;
}

std::optional<Duration> GpuRuntime::GetElapsedTime(void* start, void* stop) const {
  const GpuFunctions& table = functions();
  float milliseconds = 0;
  if (!CheckResult(CallInRelaxedMode(table, table.get_elapsed_time, &milliseconds, start, stop))) {
    return std::nullopt;
  }
  return std::chrono::round<Duration>(std::chrono::duration<double, std::milli>(milliseconds));
}

}  // namespace stepscope::platform
