// Counts the calls that submit GPU work, traced or not. CUPTI's correlation IDs are no substitute:
// they also count captured launches, and calls that instantiate or update a graph.
#pragma once

#include <atomic>
#include <cstdint>

#include "collectors/sources/cupti/callback_subscriber.h"

namespace stepscope::cupti {

// Thread-safe and lock-free. The counts wrap around.
class LaunchCounter {
 public:
  // Returns the launch count including this call. `missed` means that a window is open but will
  // not record the call.
  uint32_t OnCallBegin(DriverCallKind kind, bool missed) {
    // A capture on any thread counts, because PyTorch captures the backward pass on another one.
    const bool executes = kind == DriverCallKind::kGraphLaunch ||
                          (kind == DriverCallKind::kLaunch && active_capture_count_ == 0);
    if (executes && missed) ++missed_count_;
    return executes ? ++launch_count_ : launch_count_.load();
  }

  void OnCallEnd(DriverCallKind kind, bool succeeded) {
    if (kind == DriverCallKind::kCaptureBegin && succeeded) ++active_capture_count_;
    // An invalidated capture ends with an error, so `succeeded` is ignored.
    if (kind == DriverCallKind::kCaptureEnd && --active_capture_count_ < 0) ++active_capture_count_;
  }

  uint32_t launch_count() const { return launch_count_; }
  uint32_t missed_count() const { return missed_count_; }

 private:
  std::atomic<uint32_t> launch_count_ = 0;
  std::atomic<uint32_t> missed_count_ = 0;
  std::atomic<int> active_capture_count_ = 0;
};

}  // namespace stepscope::cupti
