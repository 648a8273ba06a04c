#include "collectors/sources/cupti/interposer.h"

#include "collectors/core/recording/event_sink.h"
#include "collectors/platform/symbol_hook.h"
#include "common/base/exception_guard.h"
#include "common/base/log.h"

namespace stepscope::cupti {
namespace {

// A profiler flushes after it has stopped, and a repeating schedule restarts immediately.
constexpr Duration kClientIdleTimeout = 1s;

constinit CuptiInterposer* g_interposer = nullptr;

template <typename Signature>
platform::SymbolHook MakeHook(const CuptiFunction<Signature>& function, Signature* replacement) {
  return {function.name, function.pointer, replacement};
}

}  // namespace

void CuptiInterposer::InstallHooks() {
  STEPSCOPE_DEBUG_ASSERT(g_interposer == nullptr);
  g_interposer = this;
  const CuptiApi& api = tracer_.api();
  std::vector hooks{MakeHook(api.register_callbacks, RegisterCallbacks),
                    MakeHook(api.register_timestamp_callback, RegisterTimestampCallback),
                    MakeHook(api.disable, DisableActivity),
                    MakeHook(api.finalize, Finalize),
                    MakeHook(api.subscribe, Subscribe),
                    MakeHook(api.unsubscribe, Unsubscribe),
                    MakeHook(api.enable_callback, EnableCallback),
                    MakeHook(api.enable_domain, EnableDomain),
                    MakeHook(api.enable_all_domains, EnableAllDomains)};
  if (api.subscribe_v2.pointer != nullptr) hooks.push_back(MakeHook(api.subscribe_v2, SubscribeV2));
  // PyTorch links to CUPTI, whereas XLA resolves each function at its first call.
  for (const platform::SharedLibrary& client : api.clients) platform::PatchGot(client, hooks);
  for (const platform::SymbolHook& hook : hooks) platform::PatchDynamicSymbol(hook);
}

void CuptiInterposer::ReclaimIfIdle() {
  background_thread_.Check();
  const MutexLock lock(mutex_);
  if (!released_ || client_recording_ || Now() - last_client_call_ < kClientIdleTimeout) return;
  // The client has only paused, or has received records of the kind that is always enabled.
  if (client_buffer_count_ > 0) tracer_.api().flush_all(0);
  if (client_buffer_count_ > 0) return;
  LogDebug("reclaiming CUPTI from its idle client");
  released_ = false;
  tracer_.ReclaimFromClient();
  recorder_.SetYielded(false);
}

void CuptiInterposer::ReleaseToClient(const char* function, bool starts_recording) {
  if (recording::g_event_sink == nullptr) return;  // a forked child may have inherited held locks
  CatchExceptions(Component::kCupti, [&] {
    const MutexLock lock(mutex_);
    last_client_call_ = Now();
    if (starts_recording) client_recording_ = true;
    if (std::exchange(released_, true)) return;
    LogDebug("releasing CUPTI to another client, which called {}", function);
    recorder_.SetYielded(true);
    tracer_.ReleaseToClient();
    // A client that was only paused assumes that its timestamp callback is still registered.
    if (const CUpti_TimestampCallbackFunc callback = client_timestamp_callback_) {
      tracer_.api().register_timestamp_callback(callback);
    }
  });
}

CUptiResult CuptiInterposer::RegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                               CUpti_BuffersCallbackCompleteFunc complete) {
  CuptiInterposer& self = *g_interposer;
  const auto& original = self.tracer_.api().register_callbacks;
  self.ReleaseToClient(original.name, /*starts_recording=*/true);
  self.client_request_callback_ = request;
  self.client_complete_callback_ = complete;
  return original(OnClientBufferRequested, OnClientBufferCompleted).code;
}

CUptiResult CuptiInterposer::RegisterTimestampCallback(CUpti_TimestampCallbackFunc callback) {
  CuptiInterposer& self = *g_interposer;
  const auto& original = self.tracer_.api().register_timestamp_callback;
  self.ReleaseToClient(original.name, /*starts_recording=*/false);
  self.client_timestamp_callback_ = callback;
  return original(callback).code;
}

CUptiResult CuptiInterposer::DisableActivity(CUpti_ActivityKind kind) {
  CuptiInterposer& self = *g_interposer;
  const auto& original = self.tracer_.api().disable;
  // Otherwise the call could end a window without the tracer's knowledge.
  self.ReleaseToClient(original.name, /*starts_recording=*/false);
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) self.client_recording_ = false;
  return original(kind).code;
}

// This runs inside an arbitrary driver call, possibly one that Recorder makes with its lock held,
// so it must not wait for that lock or for `mutex_`, whose holder may be waiting for it.
CUptiResult CuptiInterposer::Finalize() {
  CuptiInterposer& self = *g_interposer;
  if (!self.mutex_.try_lock()) {
    LogDebug("ignoring cuptiFinalize: CUPTI is being released or reclaimed");
    return CUPTI_SUCCESS;
  }
  const MutexLock lock(self.mutex_, std::adopt_lock);
  // A detach after a graph was traced crashes the job, which would not happen without stepscope.
  if (!self.released_ || self.tracer_.HasSeenGraph()) {
    LogDebug("ignoring cuptiFinalize: {}",
             self.released_ ? "a graph has been traced" : "the caller does not own CUPTI");
    return CUPTI_SUCCESS;
  }
  LogDebug("another client is detaching CUPTI");
  self.tracer_.MarkDetached();
  self.client_buffer_count_ = 0;
  self.tracer_.subscriber().Unsubscribe();
  return self.tracer_.api().finalize().code;
}

// A detach ends stepscope's subscription, so afterwards this and the hooks below call through.
CUptiResult CuptiInterposer::Subscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                                       void* data) {
  Tracer& tracer = g_interposer->tracer_;
  if (tracer.IsDetached()) return tracer.api().subscribe(handle, callback, data).code;
  g_interposer->ReleaseToClient(tracer.api().subscribe.name, /*starts_recording=*/false);
  return tracer.subscriber().AddClient(handle, callback, data);
}

CUptiResult CuptiInterposer::SubscribeV2(CUpti_SubscriberHandle* handle,
                                         CUpti_CallbackFunc callback, void* data, void*) {
  return Subscribe(handle, callback, data);
}

// PyTorch calls this inside a driver call, so it must not call ReleaseToClient(): see Finalize().
CUptiResult CuptiInterposer::Unsubscribe(CUpti_SubscriberHandle handle) {
  Tracer& tracer = g_interposer->tracer_;
  return tracer.IsDetached() ? tracer.api().unsubscribe(handle).code
                             : tracer.subscriber().RemoveClient(handle);
}

CUptiResult CuptiInterposer::EnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                            CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  Tracer& tracer = g_interposer->tracer_;
  return tracer.IsDetached() ? tracer.api().enable_callback(enable, handle, domain, id).code
                             : tracer.subscriber().EnableCallback(enable, domain, id);
}

CUptiResult CuptiInterposer::EnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                                          CUpti_CallbackDomain domain) {
  Tracer& tracer = g_interposer->tracer_;
  return tracer.IsDetached() ? tracer.api().enable_domain(enable, handle, domain).code
                             : tracer.subscriber().EnableDomain(enable, domain);
}

CUptiResult CuptiInterposer::EnableAllDomains(uint32_t enable, CUpti_SubscriberHandle handle) {
  Tracer& tracer = g_interposer->tracer_;
  return tracer.IsDetached() ? tracer.api().enable_all_domains(enable, handle).code
                             : tracer.subscriber().EnableAllDomains(enable);
}

void CuptiInterposer::OnClientBufferRequested(uint8_t** buffer, size_t* size, size_t* max_records) {
  g_interposer->client_request_callback_.load()(buffer, size, max_records);
  if (*buffer != nullptr) ++g_interposer->client_buffer_count_;
}

void CuptiInterposer::OnClientBufferCompleted(CUcontext context, uint32_t stream, uint8_t* buffer,
                                              size_t size, size_t valid_bytes) {
  g_interposer->client_complete_callback_.load()(context, stream, buffer, size, valid_bytes);
  --g_interposer->client_buffer_count_;
}

}  // namespace stepscope::cupti
