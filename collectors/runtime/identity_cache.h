// Holds the process's identity for the background thread, which may not read the environment.
#pragma once

#include <atomic>
#include <string>

#include "collectors/runtime/identity.h"
#include "common/base/mutex.h"

namespace stepscope::runtime {

// Only the job's threads construct and refresh it; any thread reads it. `mutex_` is a leaf lock.
class IdentityCache {
 public:
  static constexpr int kMaxReadCount = 16;

  IdentityCache();

  // Reads the environment again, because Ray sets the rank after the process has started. After
  // kMaxReadCount reads, only the first known `group` changes the identity, and that is final.
  void Refresh(platform::ProcessGroup group) {
    if (has_process_group_.load(std::memory_order_relaxed)) return;
    if (group.size != 0 || remaining_read_count_.load(std::memory_order_relaxed) > 0)
      UpdateIdentity(group);
  }
  Identity GetIdentity();

 private:
  void UpdateIdentity(platform::ProcessGroup group);

  const std::string program_name_;
  std::atomic<int> remaining_read_count_ = kMaxReadCount;
  std::atomic<bool> has_process_group_ = false;
  Mutex mutex_;
  Identity identity_ STEPSCOPE_GUARDED_BY(mutex_);
};

}  // namespace stepscope::runtime
