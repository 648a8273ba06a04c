// The file through which one process publishes its snapshots. frame.h has the layout.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <system_error>

#include "common/ipc/exit_counter.h"
#include "common/ipc/frame.h"
#include "common/ipc/guarded_fd.h"
#include "common/ipc/snapshot_codec.h"

namespace stepscope::ipc {

inline constexpr std::string_view kSegmentSuffix = ".segment";

// Creates the file with the first snapshot; the file outlives the writer. Liveness is a lock on it
// (file_lock.h), whose descriptor a forked child closes. Not thread-safe. Its only mutex is a leaf
// lock that all writers share with their fork handler.
class SegmentWriter {
 public:
  // `exit_counter` may be null.
  explicit SegmentWriter(std::string directory, ExitCounter* exit_counter = nullptr);
  SegmentWriter(const SegmentWriter&) = delete;
  ~SegmentWriter();

  // After a failure, the previous snapshot stays readable and the next call retries. Recreates a
  // deleted file or directory, and a file whose descriptor the job has closed.
  std::error_code Publish(const Snapshot& snapshot);

 private:
  int GetSegmentFd() const { return fd_ ? fd_->GetIfOwned() : -1; }
  std::error_code CreateSegment(std::string_view payload);
  void UpdateExitCounter(const Snapshot& snapshot, bool needs_words);

  std::string directory_;
  ExitCounter* exit_counter_;
  std::string name_;
  std::optional<GuardedFd> fd_;
  uint64_t sequence_ = 0;
  bool exit_counter_failed_ = false;
};

struct SegmentContents {
  ReadStatus status = ReadStatus::kUnreadable;
  bool writer_alive = false;
  size_t bytes_read = 0;
  Snapshot snapshot;  // the newest valid snapshot, if `status` is kOk
};

// Never blocks or retries, regardless of the file type at `path`. An exited writer's step count
// includes the steps after its last snapshot.
SegmentContents ReadSegment(const std::string& path);

}  // namespace stepscope::ipc
