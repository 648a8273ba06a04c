// Detects the GPU runtime, PyTorch and other libraries that the job loads after the collector
// starts.
#pragma once

#include <atomic>

#include "collectors/runtime/process_globals.h"
#include "collectors/runtime/versions.h"
#include "common/base/debug_assert.h"

namespace stepscope::runtime {

// Any thread may call AttachFramework(); only the background thread calls the other methods. Both
// take the dynamic linker's lock, so the caller must hold no lock.
class LibraryScanner {
 public:
  LibraryScanner(ProcessGlobals& globals, TimePoint start_time)
      : globals_(globals), start_time_(start_time) {}

  void AttachFramework();
  void ScanIfDue();
  const Versions& versions() const { return versions_; }

 private:
  ProcessGlobals& globals_;
  const TimePoint start_time_;
  std::atomic<bool> attach_attempted_ = false;

  ThreadChecker background_thread_;
  TimePoint next_scan_time_;
  Versions versions_;
};

}  // namespace stepscope::runtime
