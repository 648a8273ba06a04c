// Releases CUPTI to another client, such as torch.profiler, for as long as that client uses it.
// CUPTI has one set of callbacks and does not report when they are replaced, so this intercepts
// other libraries' calls to it.
#pragma once

#include <atomic>

#include "collectors/core/recording/recorder.h"
#include "collectors/sources/cupti/tracer.h"
#include "common/base/debug_assert.h"
#include "common/base/mutex.h"

namespace stepscope::cupti {

// The hooks run on the client's threads. At most one instance per process may install them, and it
// must never be destroyed. Lock order: before Recorder and Tracer.
class CuptiInterposer {
 public:
  CuptiInterposer(Tracer& tracer, recording::Recorder& recorder)
      : tracer_(tracer), recorder_(recorder) {}

  // Call it once, after Tracer::Attach() has returned true.
  void InstallHooks();
  // Reclaims CUPTI if the client has finished with it. For the background thread.
  void ReclaimIfIdle();

 private:
  // Each replaces the CUPTI function of the corresponding name.
  static CUptiResult RegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                       CUpti_BuffersCallbackCompleteFunc complete);
  static CUptiResult RegisterTimestampCallback(CUpti_TimestampCallbackFunc callback);
  static CUptiResult DisableActivity(CUpti_ActivityKind kind);
  static CUptiResult Finalize();
  static CUptiResult Subscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                               void* data);
  static CUptiResult SubscribeV2(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                                 void* data, void* subscriber_names);
  static CUptiResult Unsubscribe(CUpti_SubscriberHandle handle);
  static CUptiResult EnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                    CUpti_CallbackDomain domain, CUpti_CallbackId id);
  static CUptiResult EnableDomain(uint32_t enable, CUpti_SubscriberHandle handle,
                                  CUpti_CallbackDomain domain);
  static CUptiResult EnableAllDomains(uint32_t enable, CUpti_SubscriberHandle handle);

  // These wrap the client's buffer callbacks, to count its outstanding buffers.
  static void OnClientBufferRequested(uint8_t** buffer, size_t* size, size_t* max_records);
  static void OnClientBufferCompleted(CUcontext context, uint32_t stream, uint8_t* buffer,
                                      size_t size, size_t valid_bytes);
  // `function` is the intercepted call, for the debug log.
  void ReleaseToClient(const char* function, bool starts_recording);

  Tracer& tracer_;
  recording::Recorder& recorder_;
  ThreadChecker background_thread_;

  Mutex mutex_;
  bool released_ STEPSCOPE_GUARDED_BY(mutex_) = false;
  TimePoint last_client_call_ STEPSCOPE_GUARDED_BY(mutex_);

  std::atomic<CUpti_BuffersCallbackRequestFunc> client_request_callback_ = nullptr;
  std::atomic<CUpti_BuffersCallbackCompleteFunc> client_complete_callback_ = nullptr;
  std::atomic<CUpti_TimestampCallbackFunc> client_timestamp_callback_ = nullptr;
  std::atomic<bool> client_recording_ = false;
  std::atomic<int> client_buffer_count_ = 0;
};

}  // namespace stepscope::cupti
