#include "collectors/sources/torch/layout_check.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace stepscope::torch {
namespace {

constexpr std::array kScopes{RecordScope::kFunction, RecordScope::kBackwardFunction,
                             RecordScope::kUser};

// Storage for an at::StepCallbacks, which holds its first four callback pairs inline.
struct StepCallbacks {
  ~StepCallbacks() {}  // non-trivial like PyTorch's, so it is returned in place and never copied
  std::array<uintptr_t, 128> words;
};

RecordFunctionCallback::Context OnProbeStart(const RecordFunction&) { return nullptr; }
void OnProbeEnd(const RecordFunction&, void*) {}

class LayoutProbe {
 public:
  explicit LayoutProbe(const TorchAbi& abi) : abi_(abi) {}

  bool Load(const platform::SharedLibrary& libtorch) {
    return libtorch.Bind("_ZN2at16getStepCallbacksENS_11RecordScopeE", get_step_callbacks_) &&
           libtorch.Bind("_ZN2at23isRecordFunctionEnabledEv", is_enabled_) &&
           libtorch.Bind("_ZN2at20enableRecordFunctionEb", set_enabled_);
  }

  // The callback is thread-local, so no op can invoke it.
  bool WouldFireOnlyFor(RecordScope expected_scope) const {
    const RecordFunctionCallback callback =
        EnableScopes({OnProbeStart, OnProbeEnd}, {expected_scope});
    const bool was_enabled = is_enabled_();
    set_enabled_(true);
    const uint64_t handle = abi_.add_thread_local_callback(callback);
    const bool matches = std::ranges::all_of(
        kScopes, [&](RecordScope scope) { return WouldFire(scope) == (scope == expected_scope); });
    abi_.remove_callback(handle);
    set_enabled_(was_enabled);
    return matches;
  }

 private:
  bool WouldFire(RecordScope scope) const {
    const std::array pair{reinterpret_cast<uintptr_t>(&OnProbeStart),
                          reinterpret_cast<uintptr_t>(&OnProbeEnd)};
    // PyTorch fills only part of the storage, and an earlier result must not remain in the rest.
    alignas(StepCallbacks) std::byte storage[sizeof(StepCallbacks)];
    explicit_bzero(storage, sizeof storage);
    const auto* const callbacks = new (storage) StepCallbacks(get_step_callbacks_(scope));
    const auto& words = callbacks->words;
    return std::search(words.begin(), words.end(), pair.begin(), pair.end()) != words.end();
  }

  const TorchAbi& abi_;
  StepCallbacks (*get_step_callbacks_)(RecordScope) = nullptr;
  bool (*is_enabled_)() = nullptr;
  void (*set_enabled_)(bool) = nullptr;
};

}  // namespace

bool VerifyCallbackLayout(const platform::SharedLibrary& libtorch, const TorchAbi& abi) {
  LayoutProbe probe(abi);
  return probe.Load(libtorch) && std::ranges::all_of(kScopes, [&](RecordScope scope) {
           return probe.WouldFireOnlyFor(scope);
         });
}

}  // namespace stepscope::torch
