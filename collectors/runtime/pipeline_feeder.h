// Moves the output of the sources and the recorder into the aggregator.
#pragma once

#include "collectors/core/metrics/aggregator.h"
#include "collectors/core/recording/event_sink.h"
#include "collectors/runtime/background_thread.h"
#include "collectors/runtime/gpu_sources.h"
#include "common/base/debug_assert.h"

namespace stepscope::runtime {

// For the background thread.
class PipelineFeeder {
 public:
  PipelineFeeder(GpuSources& sources, recording::EventSink& sink, metrics::Aggregator& aggregator)
      : sources_(sources), sink_(sink), aggregator_(aggregator) {}

  // Call it once per iteration.
  void FeedAggregator(IterationKind kind);
  // The host events and timer intervals that were dropped because their queues were full.
  uint64_t GetDroppedHostEventCount() const {
    return dropped_event_count_ + sources_.timer_queue.dropped_count();
  }

 private:
  GpuSources& sources_;
  recording::EventSink& sink_;
  metrics::Aggregator& aggregator_;

  ThreadChecker background_thread_;
  uint64_t dropped_event_count_ = 0;
  TimePoint next_flush_time_;
};

}  // namespace stepscope::runtime
