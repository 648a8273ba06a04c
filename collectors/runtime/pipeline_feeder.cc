#include "collectors/runtime/pipeline_feeder.h"

#include "common/base/log.h"

namespace stepscope::runtime {
namespace {

// A flush takes CUPTI's locks, so a periodic iteration that was woken early skips it.
constexpr Duration kMinFlushInterval = 50ms;

}  // namespace

void PipelineFeeder::FeedAggregator(IterationKind kind) {
  background_thread_.Check();
  const bool force = kind == IterationKind::kFinal || aggregator_.IsStalled();
  if (kind != IterationKind::kPeriodic || Now() >= next_flush_time_) {
    next_flush_time_ = Now() + kMinFlushInterval;
    sources_.tracer.Flush(/*force=*/false);
    if (force) sources_.tracer.Flush(/*force=*/true);
  }
  sources_.timer_queue.Poll();

  // PipelineInput requires this order.
  PipelineInput input{.batch = sources_.tracer.TakeRecords()};
  sources_.op_timer.TakeRecords(force, input.batch);
  input.recorder_output = sink_.recorder.TakeOutput();
  input.now = Now();
  input.host_events = sink_.events.DrainBefore(input.now);

  if (const uint64_t count = sink_.events.GetDroppedCount(); count != dropped_event_count_) {
    LogDebug("dropped {} host events: no space in a thread's buffer", count - dropped_event_count_);
    dropped_event_count_ = count;
    // Kernels whose ops were dropped have the wrong names, and must not be extrapolated.
    input.batch.lossy = true;
  }
  input.has_gpu_records = sources_.tracer.CanTrace();
  input.flush = kind == IterationKind::kFlush;
  input.is_final = kind == IterationKind::kFinal;
  aggregator_.Process(input);
  if (aggregator_.profile_builder().saw_collective_in_graph()) {
    sink_.recorder.DisableCollectiveCounts();
  }
}

}  // namespace stepscope::runtime
