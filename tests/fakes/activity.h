// Access to the fields that all captured kinds of CUPTI activity record have in common.
#pragma once

#include <cupti_activity.h>

// Calls `action` with `record` cast to its concrete type, in the layout of the build's headers.
template <typename Action>
void VisitActivity(void* record, Action action) {
  switch (static_cast<CUpti_Activity*>(record)->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return action(*static_cast<CUpti_ActivityKernel9*>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return action(*static_cast<CUpti_ActivityMemcpy5*>(record));
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return action(*static_cast<CUpti_ActivityMemset4*>(record));
    default:
      return;
  }
}

// Returns null if `record` is not a kernel record.
inline CUpti_ActivityKernel9* AsKernel(void* record) {
  auto* const kernel = static_cast<CUpti_ActivityKernel9*>(record);
  return kernel->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ? kernel : nullptr;
}

// A buffer size that fits a record of any of those kinds.
inline constexpr size_t kActivityBytes = 256;
