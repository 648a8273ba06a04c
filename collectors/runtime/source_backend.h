// Implements RecorderBackend with the GPU runtime and the sources.
#pragma once

#include <atomic>

#include "collectors/core/recording/recorder_backend.h"
#include "collectors/runtime/gpu_sources.h"
#include "collectors/runtime/identity_cache.h"

namespace stepscope::runtime {

// Thread-safe, and has no lock. Any thread may call SetTracing(), with Recorder's lock held. Only
// the job's threads call the other methods.
class SourceBackend final : public recording::RecorderBackend {
 public:
  SourceBackend(ProcessGlobals& globals, GpuSources& sources, IdentityCache& identity)
      : globals_(globals), sources_(sources), identity_(identity) {}

  Stream GetCurrentStream() override;
  Stream QueryStream(StreamHandle handle) override;
  Stream GetLoopStream(recording::LoopEvent::Type type) override;
  void SetOpQuery(recording::OpQuery query) override { globals_.torch_hooks.SetOpQuery(query); }
  uint64_t GetForwardProgress() override { return globals_.torch_hooks.GetForwardProgress(); }
  void SetTracing(bool tracing) override;
  uint64_t BeginTiming(NameId op, StreamHandle handle, uint64_t parent_id) override;
  void EndTiming(NameId op, uint64_t timing_id) override;

 private:
  ProcessGlobals& globals_;
  GpuSources& sources_;
  IdentityCache& identity_;
  std::atomic<bool> gpu_failure_logged_ = false;
};

}  // namespace stepscope::runtime
