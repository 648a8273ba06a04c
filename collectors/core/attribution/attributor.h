#pragma once

#include <deque>
#include <optional>

#include "collectors/core/attribution/attributed_interval.h"
#include "collectors/core/attribution/graph_repair.h"
#include "collectors/core/attribution/host_time_corrector.h"
#include "collectors/core/attribution/interval_queue.h"
#include "collectors/core/attribution/profile_builder.h"
#include "collectors/core/attribution/record_queue.h"
#include "collectors/core/attribution/trace_builder.h"
#include "collectors/core/types/pipeline_input.h"
#include "collectors/core/types/workload_stats.h"

namespace stepscope::attribution {

// The first stage of the pipeline. It matches each tracing interval with its GPU records, ops and
// step. Each iteration calls Ingest, then TakeCompleteInterval until it returns std::nullopt, then
// EndIteration. Background thread only.
class Attributor {
 public:
  Attributor(const NameTable& names, StreamClock& clock, TimePoint now);

  void Configure(const CollectorConfig& config);

  IngestResult Ingest(const PipelineInput& input);
  // Returns the oldest interval, or std::nullopt if its records or its step have not arrived.
  std::optional<AttributedInterval> TakeCompleteInterval(Duration median_step_duration);
  // Returns an empty, untraced interval that ends the step in progress at the job's exit.
  AttributedInterval TakeExitInterval();
  // Returns the wall time that has become overdue behind an incomplete interval, such as one with a
  // collective that waits for a hung peer. Subsequent intervals exclude it from their wall time.
  Duration TakeOverdueWallTime(TimePoint now, Duration median_step_duration);
  // Updates IsStalled(), and frees the history that no traced interval needs.
  void EndIteration(TimePoint now);

  void FillWorkloadStats(WorkloadStats& workload) const;
  // Whether an unfinished kernel has blocked record delivery long enough to require a forced flush.
  bool IsStalled() const { return overdue_iteration_count_ >= 2; }

  TraceBuilder& trace_builder() { return trace_builder_; }
  const ProfileBuilder& profile_builder() const { return profile_builder_; }
  TimePoint last_traced_end() const { return last_traced_end_; }

 private:
  uint64_t IngestRecords(const RecordBatch& batch, TimePoint now);
  std::vector<FinishedStep> IngestPhaseMarkers(const PipelineInput& input);
  bool IsIntervalComplete(const TracingInterval& interval) const;
  AttributedInterval FinalizeInterval(const PendingInterval& interval,
                                      Duration median_step_duration);
  TracedWork BuildTracedWork(const PendingInterval& interval);
  void RemoveOutOfWindowRecords(const PendingInterval& interval, GpuRecords& records) const;
  AttributedStep TakeStep(const TracingInterval& interval, Duration median_step_duration);

  IntervalQueue intervals_;
  RecordQueue records_;
  GraphRepair graph_repair_;
  OpHistory ops_;
  Timeline<Phase> phases_;
  ProfileBuilder profile_builder_;
  TraceBuilder trace_builder_;
  StepAssembler step_assembler_;
  HostTimeCorrector host_time_corrector_;
  std::deque<AttributedStep> steps_;  // finished, but their intervals are still queued

  bool collects_ranges_ = true;
  TimePoint complete_until_;   // see RecordBatch
  TimePoint accounted_until_;  // on the GPU: the end of the last AttributedInterval::wall_time
  TimePoint host_step_begin_;
  TimePoint lossy_until_;
  TimePoint missed_launches_until_;
  TimePoint last_traced_end_;
  TimePoint last_step_end_;  // on the GPU
  uint64_t record_count_ = 0;
  int overdue_iteration_count_ = 0;
};

}  // namespace stepscope::attribution
