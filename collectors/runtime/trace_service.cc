#include "collectors/runtime/trace_service.h"

#include "common/base/log.h"

namespace stepscope::runtime {

void TraceService::PollRequest(const std::string& training_job, const std::string& rank) {
  background_thread_.Check();
  const std::optional<ipc::TraceRequest> request = ipc::ReadTraceRequest(directory_);
  if (request && request->id == request_id_) return;
  StopSession();
  spool_.reset();
  if (!request || request->training_job != training_job ||
      ReadClock(CLOCK_REALTIME) > Duration(request->deadline_unix_ns)) {
    return;
  }

  request_id_ = request->id;
  rank_ = rank;
  spool_.emplace(directory_, *request);
  session_active_ = spool_->Append({.rank = rank_});
  if (!session_active_) {
    LogDebug("trace request {}: cannot write a spool file in {}", request_id_, directory_);
    return;
  }
  LogDebug("trace request {}: starting a session of {} steps", request_id_, request->steps);
  const Duration unix_offset = GetUnixOffset();
  builder_.Start(request_id_, unix_offset);
  recorder_.SetTraceSession({request_id_, FromNanoseconds(request->start_unix_ns) - unix_offset,
                             FromNanoseconds(request->deadline_unix_ns) - unix_offset,
                             request->steps});
}

void TraceService::WriteChunk(bool job_exiting) {
  background_thread_.Check();
  if (!session_active_ || !spool_) return;
  TraceChunk chunk = builder_.TakeChunk();
  chunk.rank = rank_;
  if (job_exiting && chunk.end == TraceEnd::kInProgress) chunk.end = TraceEnd::kJobEnded;
  const bool has_update = !chunk.slices.empty() || chunk.end != TraceEnd::kInProgress;
  if (has_update && !spool_->Append(chunk)) StopSession();
}

void TraceService::StopSession() {
  if (!std::exchange(session_active_, false)) return;
  LogDebug("trace request {}: stopping the session", request_id_);
  recorder_.SetTraceSession({});
  builder_.Stop();
}

}  // namespace stepscope::runtime
