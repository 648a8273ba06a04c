// CUPTI's callbacks around the driver calls that submit work or load code. CUPTI allows a single
// subscriber, so another client that subscribes shares this subscription.
#pragma once

#include <array>
#include <atomic>

#include "collectors/sources/cupti/cupti_api.h"

namespace stepscope::cupti {

enum class DriverCallKind : uint8_t {
  kUnmonitored,
  kLaunch,  // of a kernel, copy or memset
  kCaptureBegin,
  kCaptureEnd,
  kGraphLaunch,
  kGraphUpload,
  kGraphInstantiate,
  kGraphDestroy,
  kOther
};

// Thread-safe and lock-free after Subscribe(). It must then never be destroyed.
class CallbackSubscriber {
 public:
  // Called on the job's threads, inside their driver calls.
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void OnCallBegin(DriverCallKind kind, const CUpti_CallbackData& call) = 0;
    virtual void OnCallEnd(DriverCallKind kind, const CUpti_CallbackData& call) = 0;
  };

  CallbackSubscriber(const CuptiApi& api, Listener& listener) : api_(api), listener_(listener) {}

  CallResult Subscribe();
  CallResult EnableDriverCallbacks();
  void Unsubscribe() { api_.unsubscribe(handle_); }

  // These implement CUPTI's callback API for the other client. None of them disables a callback
  // that the listener needs.
  CUptiResult AddClient(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* data);
  CUptiResult RemoveClient(CUpti_SubscriberHandle handle);
  CUptiResult EnableCallback(uint32_t enable, CUpti_CallbackDomain domain, CUpti_CallbackId id);
  CUptiResult EnableDomain(uint32_t enable, CUpti_CallbackDomain domain);
  CUptiResult EnableAllDomains(uint32_t enable);

 private:
  static constexpr CUpti_CallbackId kDriverIdLimit = 2048;  // CUDA 13 uses about 800 IDs

  static void OnCallback(void* self, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                         const void* callback_data);
  bool IsMonitored(CUpti_CallbackDomain domain, CUpti_CallbackId id) const {
    return domain == CUPTI_CB_DOMAIN_DRIVER_API && id < kDriverIdLimit &&
           call_kinds_[id] != DriverCallKind::kUnmonitored;
  }

  const CuptiApi& api_;
  Listener& listener_;
  CUpti_SubscriberHandle handle_ = nullptr;
  std::array<DriverCallKind, kDriverIdLimit> call_kinds_{};
  std::array<std::atomic<bool>, kDriverIdLimit> enabled_for_client_{};
  std::atomic<CUpti_CallbackFunc> client_callback_ = nullptr;
  std::atomic<void*> client_data_ = nullptr;
};

}  // namespace stepscope::cupti
