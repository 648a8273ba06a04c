#include "common/base/exception_guard.h"

#include <array>
#include <atomic>
#include <utility>

#include "common/base/log.h"

namespace stepscope::inline base {
namespace {

constexpr auto kComponentNames =
    std::to_array<std::string_view>({"runtime", "api", "cupti", "nvtx", "timers", "torch"});
static_assert(kComponentNames.size() == kComponentCount);

constinit std::array<std::atomic<uint64_t>, kComponentCount> g_error_counts{};

}  // namespace

void RecordInternalError(Component component, std::string_view cause) noexcept {
  const uint64_t count = ++g_error_counts[std::to_underlying(component)];
  // Logging only at powers of two bounds the output of an error that recurs in every op.
  if ((count & (count - 1)) == 0) {
    LogDebug("internal error {} in {}: {}", count, GetComponentName(component), cause);
  }
}

uint64_t GetInternalErrorCount(Component component) noexcept {
  return g_error_counts[std::to_underlying(component)];
}

void ResetInternalErrorCounts() noexcept {
  for (std::atomic<uint64_t>& count : g_error_counts) count = 0;
}

std::string_view GetComponentName(Component component) noexcept {
  return kComponentNames[std::to_underlying(component)];
}

}  // namespace stepscope::inline base
