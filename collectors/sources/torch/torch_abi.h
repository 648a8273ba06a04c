// The PyTorch functions that stepscope calls, declared without PyTorch's headers so that one
// binary supports every version from 2.1 to kMaxTestedVersion (torch_version.h).
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "collectors/platform/shared_library.h"

namespace stepscope::torch {

// at::RecordFunction. Its layout changes between versions, so it is opaque here.
struct RecordFunction;

enum class RecordScope : uint8_t { kFunction = 0, kBackwardFunction = 1, kUser = 7 };

// at::RecordFunctionCallback.
struct RecordFunctionCallback {
  // The hooks use no at::ObserverContext, so the pointer is always null.
  using Context = std::unique_ptr<char>;

  Context (*start)(const RecordFunction&);
  void (*end)(const RecordFunction&, void* context);
  double sampling_probability = 1;
  std::array<bool, 10> scopes{};
  bool needs_inputs = false;
  bool needs_outputs = false;
  bool needs_ids = false;
  // The struct has 40 bytes in all known versions. A later version reads zeros for new fields.
  std::array<char, 91> padding{};
};
static_assert(sizeof(RecordFunctionCallback) == 128);

inline RecordFunctionCallback EnableScopes(RecordFunctionCallback callback,
                                           std::initializer_list<RecordScope> scopes) {
  for (const RecordScope scope : scopes) callback.scopes[static_cast<size_t>(scope)] = true;
  return callback;
}

// A std::vector<at::Tensor>, which the hook returns to PyTorch unchanged.
struct Gradients {
  std::array<void*, 3> words;
};

// c10::cuda::CUDAStream or c10::hip::HIPStream.
struct TorchStream {
  int8_t device_type;
  int8_t device_index;
  int64_t id;  // a small number for PyTorch's own streams, and the handle for an external one
};

struct TorchAbi {
  static constexpr const char* kExecuteSymbol =
      "_ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_"
      "EEbbbS7_";
  // c10::optional became std::optional in PyTorch 2.2.
  static constexpr std::array kFillRandomSymbols{
      "_ZN2at4_ops7random_4callERNS_6TensorESt8optionalINS_9GeneratorEE",
      "_ZN2at4_ops7random_4callERNS_6TensorEN3c108optionalINS_9GeneratorEEE"};

  // Returns false if a required function is missing.
  bool Load(const platform::SharedLibrary& libtorch) {
    // Builds for ROCm have either pair of names.
    const platform::SharedLibrary libc10 =
        platform::SharedLibrary::FindLoaded({"libc10_cuda.so", "libc10_hip.so"});
    if (libc10.Bind("_ZNK3c104cuda10CUDAStream6streamEv", get_stream_handle)) {
      libc10.Bind("_ZN3c104cuda20getCurrentCUDAStreamEa", get_current_stream);
    } else if (libc10.Bind("_ZNK3c103hip9HIPStream6streamEv", get_stream_handle)) {
      libc10.Bind("_ZN3c103hip19getCurrentHIPStreamEa", get_current_stream);
    }
    libtorch.Bind(kExecuteSymbol, execute);
    libtorch.Bind("_ZN3c104impl21dispatch_mode_enabledEv", is_dispatch_mode_enabled);
    for (const char* const symbol : kFillRandomSymbols) {
      if (libtorch.Bind(symbol, fill_random)) break;
    }
    return libtorch.Bind("_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", add_callback) &&
           libtorch.Bind("_ZN2at22addThreadLocalCallbackENS_22RecordFunctionCallbackE",
                         add_thread_local_callback) &&
           libtorch.Bind("_ZN2at14removeCallbackEm", remove_callback) &&
           libtorch.Bind("_ZN2at15disableCallbackEm", disable_callback) &&
           libtorch.Bind("_ZN2at16reenableCallbackEm", enable_callback) &&
           libtorch.Bind("_ZNK2at14RecordFunction4nameEv", get_name) &&
           libtorch.Bind("_ZN2at15sequence_number4peekEv", peek_sequence_number) &&
           libtorch.Bind("_ZN3c108GradMode10is_enabledEv", is_grad_enabled) &&
           libtorch.Bind("_ZN5torch8autograd25get_current_graph_task_idEv", get_graph_task_id);
  }

  uint64_t (*add_callback)(RecordFunctionCallback) = nullptr;
  uint64_t (*add_thread_local_callback)(RecordFunctionCallback) = nullptr;
  void (*remove_callback)(uint64_t) = nullptr;
  void (*disable_callback)(uint64_t) = nullptr;
  void (*enable_callback)(uint64_t) = nullptr;
  const char* (*get_name)(const RecordFunction*) = nullptr;
  // Increases with each autograd node that the calling thread builds.
  uint64_t (*peek_sequence_number)() = nullptr;
  bool (*is_grad_enabled)() = nullptr;
  // -1 outside a backward pass.
  int (*get_graph_task_id)() = nullptr;
  // torch::autograd::Engine::execute, which runs one backward pass.
  Gradients (*execute)(void* engine, const void* roots, const void* inputs, bool keep_graph,
                       bool create_graph, bool accumulate, const void* outputs) = nullptr;
  // Tensor.random_(). The generator is passed by address, and the result is `tensor`. May be null.
  void* (*fill_random)(void* tensor, void* generator) = nullptr;
  // Whether a TorchDispatchMode is active, as it is while torch.compile traces. May be null.
  bool (*is_dispatch_mode_enabled)() = nullptr;
  // Null in a CPU-only build.
  TorchStream (*get_current_stream)(int8_t device) = nullptr;
  void* (*get_stream_handle)(const TorchStream*) = nullptr;
};

}  // namespace stepscope::torch
