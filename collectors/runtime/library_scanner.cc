#include "collectors/runtime/library_scanner.h"

#include <algorithm>

#include "common/base/log.h"

namespace stepscope::runtime {
namespace {

constexpr Duration kMaxScanInterval = 60s;

}  // namespace

void LibraryScanner::AttachFramework() {
  globals_.torch_hooks.Attach();
  attach_attempted_ = true;
}

void LibraryScanner::ScanIfDue() {
  background_thread_.Check();
  const TimePoint now = Now();
  if (now < next_scan_time_) return;
  // Jobs load their libraries early, so the interval grows with the process's age.
  next_scan_time_ = now + std::min((now - start_time_) / 10, kMaxScanInterval);
  globals_.gpu_runtime.Load();
  // The thread that starts the collector makes the first attempt. Otherwise it could return to the
  // job while this thread is still installing the hooks.
  if (attach_attempted_) AttachFramework();
  const Versions previous = versions_;
  UpdateVersions(versions_);
  if (versions_ != previous) {
    LogDebug("library versions: torch={} cuda={} nccl={}", versions_.torch, versions_.cuda,
             versions_.nccl);
  }
}

}  // namespace stepscope::runtime
