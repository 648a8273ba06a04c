// Serves the requests of `stepscope trace`.
#pragma once

#include <optional>
#include <string>

#include "collectors/core/attribution/trace_builder.h"
#include "collectors/core/recording/recorder.h"
#include "common/base/debug_assert.h"
#include "common/ipc/trace_file.h"

namespace stepscope::runtime {

// For the background thread.
class TraceService {
 public:
  TraceService(std::string directory, recording::Recorder& recorder,
               attribution::TraceBuilder& builder)
      : directory_(std::move(directory)), recorder_(recorder), builder_(builder) {}

  // Starts a session for a new request, and discards one whose command has exited.
  void PollRequest(const std::string& training_job, const std::string& rank);
  // Appends the slices since the last call to the spool file.
  void WriteChunk(bool job_exiting);

 private:
  void StopSession();

  const std::string directory_;
  recording::Recorder& recorder_;
  attribution::TraceBuilder& builder_;

  ThreadChecker background_thread_;
  std::string rank_;
  uint64_t request_id_ = 0;
  bool session_active_ = false;
  std::optional<ipc::SpoolWriter> spool_;
};

}  // namespace stepscope::runtime
