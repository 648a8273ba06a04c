// Stops the library's exceptions from propagating into the training process, and counts them.
#pragma once

#include <cstdint>
#include <exception>
#include <string_view>

namespace stepscope::inline base {

// The `component` label of stepscope_internal_errors_total.
enum class Component : uint8_t { kRuntime, kApi, kCupti, kNvtx, kTimers, kTorch };
inline constexpr size_t kComponentCount = 6;

// Counts an error and writes `cause` to the debug log. Thread-safe and lock-free.
void RecordInternalError(Component component, std::string_view cause) noexcept;
uint64_t GetInternalErrorCount(Component component) noexcept;
// For a forked child, whose counters start at zero.
void ResetInternalErrorCounts() noexcept;

std::string_view GetComponentName(Component component) noexcept;

// Runs `action`, and records any std::exception as an internal error of `component`. It does not
// use `catch (...)`, which would also intercept the forced unwinding of a cancelled thread.
template <typename Action>
void CatchExceptions(Component component, Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    RecordInternalError(component, error.what());
  }
}

}  // namespace stepscope::inline base
