#include "collectors/sources/cupti/callback_subscriber.h"

#include <cupti_driver_cbid.h>

#include <algorithm>
#include <string_view>

#include "common/base/log.h"

namespace stepscope::cupti {
namespace {

// The driver of CUDA 12.0 has every function up to this ID.
constexpr CUpti_CallbackId kLastRequiredCallbackId =
    CUPTI_DRIVER_TRACE_CBID_cuGraphExecKernelNodeSetParams_v2;

// Matches by name, because each CUDA release adds variants. The runtime API calls these too.
DriverCallKind ClassifyDriverCall(std::string_view function) {
  using enum DriverCallKind;
  constexpr auto kPrefixes = std::to_array<std::pair<std::string_view, DriverCallKind>>({
      {"cuGraphLaunch", kGraphLaunch},
      {"cuGraphUpload", kGraphUpload},
      {"cuGraphInstantiate", kGraphInstantiate},
      {"cuGraphExecDestroy", kGraphDestroy},
      {"cuLaunchHostFunc", kOther},
      {"cuLaunch", kLaunch},
      {"cuMemcpy", kLaunch},
      {"cuMemset", kLaunch},
      {"cuGraph", kOther},
      {"cuStreamBeginCapture", kCaptureBegin},
      {"cuStreamEndCapture", kCaptureEnd},
      {"cuModuleLoad", kOther},
      {"cuModuleUnload", kOther},
      {"cuLibraryLoad", kOther},
      {"cuLibraryUnload", kOther},
      {"cuDevicePrimaryCtxRe", kOther},
      {"cuCtxCreate", kOther},
      {"cuCtxDestroy", kOther},
  });
  for (const auto& [prefix, kind] : kPrefixes) {
    if (function.starts_with(prefix)) return kind;
  }
  return kUnmonitored;
}

}  // namespace

CallResult CallbackSubscriber::Subscribe() {
  CUptiResult first_error = CUPTI_SUCCESS;
  for (CUpti_CallbackId id = 1; id < kDriverIdLimit; ++id) {
    const char* name = nullptr;
    // This fails for every unassigned ID.
    const CUptiResult code = api_.get_callback_name.pointer(CUPTI_CB_DOMAIN_DRIVER_API, id, &name);
    if (first_error == CUPTI_SUCCESS) first_error = code;
    if (name != nullptr) call_kinds_[id] = ClassifyDriverCall(name);
  }
  if (!std::ranges::contains(call_kinds_, DriverCallKind::kGraphLaunch)) {
    const CallResult result{api_.get_callback_name.name,
                            first_error != CUPTI_SUCCESS ? first_error : CUPTI_ERROR_UNKNOWN};
    result.LogIfFailed();
    return result;
  }
  return api_.subscribe(&handle_, OnCallback, this);
}

CallResult CallbackSubscriber::EnableDriverCallbacks() {
  for (CUpti_CallbackId id = 1; id < kDriverIdLimit; ++id) {
    if (!IsMonitored(CUPTI_CB_DOMAIN_DRIVER_API, id)) continue;
    const CallResult result = api_.enable_callback(1, handle_, CUPTI_CB_DOMAIN_DRIVER_API, id);
    if (result.ok()) continue;
    // A CUPTI that is newer than the driver rejects the functions that the driver lacks.
    if (id <= kLastRequiredCallbackId) return result;
    LogDebug("skipping callback ID {}, whose function the driver may lack", id);
  }
  return {};
}

CUptiResult CallbackSubscriber::AddClient(CUpti_SubscriberHandle* handle,
                                          CUpti_CallbackFunc callback, void* data) {
  if (handle == nullptr || callback == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  if (client_callback_ != nullptr) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  client_data_ = data;
  client_callback_ = callback;
  *handle = handle_;
  LogDebug("another CUPTI client subscribed; forwarding its callbacks");
  return CUPTI_SUCCESS;
}

CUptiResult CallbackSubscriber::RemoveClient(CUpti_SubscriberHandle handle) {
  if (handle != handle_ || client_callback_.exchange(nullptr) == nullptr) {
    return CUPTI_ERROR_INVALID_PARAMETER;
  }
  LogDebug("the other CUPTI client unsubscribed");
  return EnableAllDomains(0);
}

CUptiResult CallbackSubscriber::EnableCallback(uint32_t enable, CUpti_CallbackDomain domain,
                                               CUpti_CallbackId id) {
  if (!IsMonitored(domain, id)) return api_.enable_callback(enable, handle_, domain, id).code;
  enabled_for_client_[id] = enable != 0;
  return CUPTI_SUCCESS;
}

CUptiResult CallbackSubscriber::EnableDomain(uint32_t enable, CUpti_CallbackDomain domain) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return api_.enable_domain(enable, handle_, domain).code;
  for (CUpti_CallbackId id = 1; id < kDriverIdLimit; ++id) {
    if (IsMonitored(domain, id)) {
      enabled_for_client_[id] = enable != 0;
    } else {
      api_.enable_callback.pointer(enable, handle_, domain, id);  // fails for unassigned IDs
    }
  }
  return CUPTI_SUCCESS;
}

CUptiResult CallbackSubscriber::EnableAllDomains(uint32_t enable) {
  size_t domain_count = 0;
  CUpti_DomainTable domains = nullptr;
  const CallResult result = api_.supported_domains(&domain_count, &domains);
  for (size_t i = 0; i < domain_count; ++i) EnableDomain(enable, domains[i]);
  return result.code;
}

void CallbackSubscriber::OnCallback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                    const void* callback_data) {
  CallbackSubscriber& subscriber = *static_cast<CallbackSubscriber*>(self);
  const auto* const call = subscriber.IsMonitored(domain, id)
                               ? static_cast<const CUpti_CallbackData*>(callback_data)
                               : nullptr;
  const bool is_entry = call != nullptr && call->callbackSite == CUPTI_API_ENTER;
  if (is_entry) subscriber.listener_.OnCallBegin(subscriber.call_kinds_[id], *call);
  const CUpti_CallbackFunc client_callback = subscriber.client_callback_;
  if (client_callback != nullptr && (call == nullptr || subscriber.enabled_for_client_[id])) {
    client_callback(subscriber.client_data_, domain, id, callback_data);
  }
  if (call != nullptr && !is_entry)
    subscriber.listener_.OnCallEnd(subscriber.call_kinds_[id], *call);
}

}  // namespace stepscope::cupti
