#pragma once

#include <span>
#include <vector>

#include "collectors/core/attribution/op_history.h"
#include "collectors/core/attribution/step_assembler.h"
#include "collectors/core/types/gpu_record.h"
#include "collectors/core/types/tracing_interval.h"
#include "common/model/trace.h"

namespace stepscope::attribution {

// Converts the intervals of a `stepscope trace` session into slices. Background thread only.
class TraceBuilder {
 public:
  explicit TraceBuilder(const NameTable& names) : names_(names) {}

  // Both discard the previous session. `unix_offset` converts each time to Unix time.
  void Start(uint64_t session_id, Duration unix_offset);
  void Stop() { Start(0, 0ns); }

  // Returns the output vector for finished ops and ranges, or null if they are not recorded.
  std::vector<OpHistory::FinishedScope>* GetScopeOutput();
  void AddPhaseMarkers(std::span<const PhaseMarker> markers);
  void AddRecords(const TracingInterval& interval, std::span<const GpuRecord> records,
                  const OpHistory& ops);
  // Call it for every interval, after AddRecords. `step` is the step that the interval ends.
  void EndInterval(const TracingInterval& interval, const std::optional<FinishedStep>& step,
                   bool lossy);

  // Returns the slices since the previous call, and the session's state.
  TraceChunk TakeChunk();

 private:
  struct PhaseInterval {
    TimePoint begin;
    TimePoint end;
    Phase phase;
  };

  bool IsInSession(const TracingInterval& interval) const {
    return session_id_ != 0 && interval.session_id == session_id_;
  }
  TraceSlice& AddSlice(TraceSlice::Kind kind, std::string_view name, TimePoint begin,
                       TimePoint end);

  const NameTable& names_;
  uint64_t session_id_ = 0;
  Duration unix_offset_{};
  TimePoint session_begin_ = kNever;
  TimePoint step_begin_ = kNever;
  TimePoint last_marker_time_ = kNever;
  std::vector<OpHistory::FinishedScope> scopes_;
  std::vector<PhaseInterval> phases_;
  TraceChunk chunk_;
};

}  // namespace stepscope::attribution
