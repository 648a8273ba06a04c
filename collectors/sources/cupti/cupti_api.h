// The CUPTI functions that stepscope calls, bound at run time.
#pragma once

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#include <expected>
#include <string>
#include <vector>

#include "collectors/platform/shared_library.h"
#include "common/model/collector_state.h"

namespace stepscope::cupti {

// The result of a CUPTI call.
struct CallResult {
  const char* function = "";
  CUptiResult code = CUPTI_SUCCESS;

  bool ok() const { return code == CUPTI_SUCCESS; }
  // For example, "cuptiSubscribe returned error 39".
  std::string FormatError() const;
  // Writes the function's name and the code to the debug log, unless the call succeeded.
  void LogIfFailed() const noexcept;
};

template <typename Signature>
struct CuptiFunction;

// A function pointer whose call operator logs failures. Code that expects failures, such as a
// scan of all callback IDs, calls `pointer` directly.
template <typename... Parameters>
struct CuptiFunction<CUptiResult(Parameters...)> {
  const char* name;
  CUptiResult (*pointer)(Parameters...) = nullptr;

  CallResult operator()(Parameters... arguments) const {
    const CallResult result{name, pointer(arguments...)};
    result.LogIfFailed();
    return result;
  }
};

// Why CUPTI cannot be used.
struct CuptiError {
  StateReason reason;
  std::string message;
};

// Immutable, and therefore thread-safe, after Load().
struct CuptiApi {
  // Prefers the copy that the job has loaded, because two copies in a process exclude each other.
  // Takes the dynamic linker's lock.
  std::expected<void, CuptiError> Load();

  uint32_t version = 0;
  std::vector<platform::SharedLibrary> clients;  // the loaded libraries that link to this copy

  CuptiFunction<decltype(cuptiGetVersion)> get_version{"cuptiGetVersion"};
  CuptiFunction<decltype(cuptiActivityEnable)> enable{"cuptiActivityEnable"};
  CuptiFunction<decltype(cuptiActivityDisable)> disable{"cuptiActivityDisable"};
  CuptiFunction<decltype(cuptiActivitySetAttribute)> set_attribute{"cuptiActivitySetAttribute"};
  CuptiFunction<decltype(cuptiActivityFlushAll)> flush_all{"cuptiActivityFlushAll"};
  CuptiFunction<decltype(cuptiActivityGetNextRecord)> get_next_record{"cuptiActivityGetNextRecord"};
  CuptiFunction<decltype(cuptiActivityGetNumDroppedRecords)> get_dropped_records{
      "cuptiActivityGetNumDroppedRecords"};
  CuptiFunction<decltype(cuptiActivityRegisterCallbacks)> register_callbacks{
      "cuptiActivityRegisterCallbacks"};
  CuptiFunction<decltype(cuptiActivityRegisterTimestampCallback)> register_timestamp_callback{
      "cuptiActivityRegisterTimestampCallback"};
  CuptiFunction<decltype(cuptiFinalize)> finalize{"cuptiFinalize"};
  CuptiFunction<decltype(cuptiSubscribe)> subscribe{"cuptiSubscribe"};
  // Null before CUPTI 13. The last argument only names the subscribers, for error messages.
  CuptiFunction<CUptiResult(CUpti_SubscriberHandle*, CUpti_CallbackFunc, void*, void*)>
      subscribe_v2{"cuptiSubscribe_v2"};
  CuptiFunction<decltype(cuptiUnsubscribe)> unsubscribe{"cuptiUnsubscribe"};
  CuptiFunction<decltype(cuptiEnableCallback)> enable_callback{"cuptiEnableCallback"};
  CuptiFunction<decltype(cuptiEnableDomain)> enable_domain{"cuptiEnableDomain"};
  CuptiFunction<decltype(cuptiEnableAllDomains)> enable_all_domains{"cuptiEnableAllDomains"};
  CuptiFunction<decltype(cuptiSupportedDomains)> supported_domains{"cuptiSupportedDomains"};
  CuptiFunction<decltype(cuptiGetCallbackName)> get_callback_name{"cuptiGetCallbackName"};
};

}  // namespace stepscope::cupti
