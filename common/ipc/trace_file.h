// The request and response files of `stepscope trace`. trace.proto is the schema.
//
//   trace-request          | frame |                     from the command, which locks it
//   <random>.<id>.spool    | frame | frame | ...         from each collector, one chunk per frame
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "common/ipc/frame.h"
#include "common/ipc/guarded_fd.h"
#include "common/model/trace.h"

namespace stepscope::ipc {

inline constexpr std::string_view kSpoolExtension = ".spool";
inline constexpr uint64_t kMaxSpoolBytes = uint64_t{32} << 20;

struct TraceRequest {
  uint64_t id = 0;
  std::string training_job;
  // All ranks begin with the first step after this time, so that they capture the same ones.
  int64_t start_unix_ns = 0;
  int64_t deadline_unix_ns = 0;
  uint32_t steps = 0;  // 0 traces from the start to the deadline
  uint64_t max_bytes = kMaxSpoolBytes;
};

std::string GetTraceRequestPath(const std::string& directory);
std::string GetSpoolSuffix(uint64_t request_id);

std::string EncodeTraceRequest(const TraceRequest& request);
// Returns std::nullopt if the file is missing or invalid, or if its command has been killed.
std::optional<TraceRequest> ReadTraceRequest(const std::string& directory);

// Writes one process's response, and deletes the file on destruction. Not thread-safe.
class SpoolWriter {
 public:
  SpoolWriter(const std::string& directory, const TraceRequest& request);
  SpoolWriter(const SpoolWriter&) = delete;
  ~SpoolWriter();

  // Writes the slices that fit within the request's `max_bytes`. Returns false once the trace is
  // finished or truncated.
  bool Append(const TraceChunk& chunk);

 private:
  bool AppendFrame(std::string_view payload);

  std::string path_;
  std::optional<GuardedFd> fd_;
  uint64_t max_bytes_;
  uint64_t size_ = 0;
};

// The index entry of a frame that contains slices.
struct SpoolFrame {
  uint64_t offset = 0;
  size_t first_slice_index = 0;
  int64_t earliest_start_unix_ns = INT64_MAX;
  int64_t earliest_launch_unix_ns = INT64_MAX;  // of the kernels that have a launch time
};

bool HasLaunchTime(const TraceSlice& slice);

// Indexes a spool incrementally and validates its contents. It keeps no slices in memory. Not
// thread-safe.
class SpoolReader {
 public:
  explicit SpoolReader(const std::string& path) { OpenUntrusted(path, fd_); }

  // Indexes the chunks written since the last call.
  void Update();
  std::vector<TraceSlice> ReadSlices(const SpoolFrame& frame) const;

  // The merged chunks, without their slices.
  const TraceChunk& status() const { return status_; }
  const std::vector<SpoolFrame>& frames() const { return frames_; }
  size_t slice_count() const { return slice_count_; }

 private:
  UniqueFd fd_;
  uint64_t offset_ = 0;
  TraceChunk status_;
  std::vector<SpoolFrame> frames_;
  size_t slice_count_ = 0;
};

}  // namespace stepscope::ipc
