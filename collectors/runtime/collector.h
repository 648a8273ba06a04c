// The composition root: owns the collector's parts, and runs them on the background thread.
#pragma once

#include <atomic>
#include <string>

#include "collectors/runtime/background_thread.h"
#include "collectors/runtime/library_scanner.h"
#include "collectors/runtime/pipeline_feeder.h"
#include "collectors/runtime/publisher.h"
#include "collectors/runtime/settings_applier.h"
#include "collectors/runtime/source_backend.h"
#include "collectors/runtime/status_tracker.h"
#include "collectors/runtime/trace_service.h"
#include "collectors/sources/cupti/interposer.h"

namespace stepscope::runtime {

// The public methods are for the job's threads, and the private ones for the background thread. It
// has no lock. It is never destroyed, because other threads may call it while the process exits.
class Collector {
 public:
  // Starts the background thread.
  explicit Collector(ProcessGlobals& globals);

  // These two take the dynamic linker's lock, so the caller must hold no lock.
  void AttachFramework() { library_scanner_.AttachFramework(); }
  void AttachCuda();
  // Without this call, publishing starts with the first GPU work or step, so that a launcher
  // process exports no series.
  void EnablePublishing() { publishing_enabled_ = true; }

  timers::TimerQueue& timer_queue() { return sources_.timer_queue; }
  void Flush() { thread_.RunIterationAndWait(IterationKind::kFlush); }
  // Publishes the final snapshot and stops recording.
  void Finish();

 private:
  TimePoint RunIteration(IterationKind kind);
  void PublishSnapshot();

  ProcessGlobals& globals_;
  const std::string directory_;
  std::atomic<bool> publishing_enabled_ = false;

  // Shared with the job's threads.
  IdentityCache identity_;
  GpuSources sources_;
  SourceBackend backend_;
  recording::HostEvents host_events_;
  recording::Recorder recorder_;
  recording::EventSink event_sink_;
  cupti::CuptiInterposer interposer_;
  OpEventsSelector op_events_;

  // Used by the background thread, except where a class states otherwise.
  ProcessStatus status_;
  metrics::Aggregator aggregator_;
  SettingsApplier settings_;
  PipelineFeeder feeder_;
  LibraryScanner library_scanner_;
  StatusTracker status_tracker_;
  Publisher publisher_;
  TraceService trace_service_;
  TimePoint next_publish_time_;
  BackgroundThread thread_;
};

}  // namespace stepscope::runtime
