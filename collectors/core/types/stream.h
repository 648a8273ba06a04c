#pragma once

#include <cstdint>

namespace stepscope::inline types {

// A GPU stream.
struct Stream {
  void* context = nullptr;  // null if the stream is unknown or does not exist
  void* handle = nullptr;
  bool capturing = false;  // a graph capture is in progress
  bool operator==(const Stream&) const = default;
};

// A stream handle that the job has passed, or kFrameworkStream.
using StreamHandle = uintptr_t;
// Selects the framework's current stream on the calling thread.
inline constexpr StreamHandle kFrameworkStream = UINTPTR_MAX;

}  // namespace stepscope::inline types
