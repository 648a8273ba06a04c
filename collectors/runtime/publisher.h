// Writes snapshots to the process's segment, and warns on stderr when metrics are missing.
#pragma once

#include <atomic>
#include <string>

#include "collectors/runtime/process_status.h"
#include "collectors/sources/cupti/tracer.h"
#include "common/base/debug_assert.h"
#include "common/ipc/directory.h"
#include "common/ipc/segment_file.h"

namespace stepscope::runtime {

// For the background thread. Each warning is written at most once.
class Publisher {
 public:
  Publisher(const std::string& directory, cupti::Tracer& tracer)
      : directory_(directory), tracer_(tracer), writer_(directory, &exit_counter_) {}

  // `snapshot` was built from `status`.
  void Publish(Snapshot snapshot, const ProcessStatus& status);

  // For the job's threads, under the Recorder's lock. Keeps `step_count` for an exit without a
  // final snapshot. Returns true if that needs a new snapshot, so the caller must wake the
  // background thread.
  bool RecordStepCount(uint64_t step_count) {
    const bool needs_snapshot = exit_counter_.SetCount(step_count);
    if (needs_snapshot) snapshot_requested_ = true;
    return needs_snapshot;
  }
  bool TakeSnapshotRequest() { return snapshot_requested_.exchange(false); }

 private:
  void WriteSegment(const Snapshot& snapshot);
  void WarnIfCuptiUnavailable(const ProcessStatus& status);

  const std::string directory_;
  const std::string run_id_ = ipc::GetRunId();
  cupti::Tracer& tracer_;
  ipc::ExitCounter exit_counter_;
  std::atomic<bool> snapshot_requested_ = false;

  ThreadChecker background_thread_;
  ipc::SegmentWriter writer_;
  std::optional<std::error_code> last_write_result_;
  bool warned_about_directory_ = false;
  bool warned_about_cupti_ = false;
};

}  // namespace stepscope::runtime
