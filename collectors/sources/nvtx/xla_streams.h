// Tracks XLA's compute stream in each context, and the context whose modules count as steps.
#pragma once

#include <array>
#include <atomic>

#include "collectors/platform/gpu_runtime.h"

namespace stepscope::nvtx {

// Thread-safe and lock-free.
class XlaStreams {
 public:
  // XLA names each stream when it creates it.
  void SetComputeStream(void* context, void* stream) {
    for (Slot& slot : slots_) {
      void* owner = nullptr;
      if (slot.context.compare_exchange_strong(owner, context) || owner == context) {
        slot.stream = stream;
        return;
      }
    }
  }

  // A module that spans several devices runs once on each, but is a single step. The first
  // `context` passed here is the one that counts.
  bool IsStepCountingContext(void* context) {
    void* first = nullptr;
    return counting_context_.compare_exchange_strong(first, context) || first == context;
  }

  // Call it only while a module runs on this thread; otherwise the stream may have been destroyed.
  Stream GetRunningModuleStream(const platform::GpuRuntime& gpu_runtime) const {
    void* const context = gpu_runtime.GetCurrentContext();
    for (const Slot& slot : slots_) {
      if (slot.context == context && slot.stream != nullptr)
        return gpu_runtime.QueryStream(slot.stream);
    }
    return {};
  }

 private:
  struct Slot {
    std::atomic<void*> context = nullptr;
    std::atomic<void*> stream = nullptr;
  };

  std::array<Slot, 16> slots_;
  std::atomic<void*> counting_context_ = nullptr;
};

}  // namespace stepscope::nvtx
