#include "collectors/runtime/collector.h"

#include <filesystem>
#include <thread>

#include "collectors/runtime/environment.h"
#include "collectors/runtime/snapshot_builder.h"
#include "common/base/log.h"
#include "common/ipc/directory.h"

namespace stepscope::runtime {
namespace {

constexpr Duration kIterationInterval = 100ms;
constexpr Duration kPublishInterval = 1s;
// Longer than ActivityBufferPool's kMaxRequestDelay, so that a flush covers every earlier launch.
constexpr Duration kFlushDelay = 3ms;

// Returns an absolute path, because the job may change its working directory.
std::string GetSegmentDirectory() {
  const std::string directory = GetEnv(ipc::kDirectoryEnvVar);
  return directory.empty() ? ipc::GetDefaultDirectory()
                           : std::filesystem::absolute(directory).string();
}

}  // namespace

Collector::Collector(ProcessGlobals& globals)
    : globals_(globals),
      directory_(GetSegmentDirectory()),
      sources_(globals),
      backend_(globals, sources_, identity_),
      host_events_(globals.names, [this] { thread_.Wake(); }),
      recorder_(backend_, sources_.event_clock, globals.names, Now()),
      event_sink_{recorder_, host_events_},
      interposer_(sources_.tracer, recorder_),
      op_events_(sources_.tracer, recorder_),
      status_{.start_time = Now()},
      aggregator_(globals.names, sources_.event_clock, status_.start_time),
      settings_(directory_, globals, sources_, recorder_, aggregator_, op_events_),
      feeder_(sources_, event_sink_, aggregator_),
      library_scanner_(globals, status_.start_time),
      status_tracker_(globals, sources_, recorder_, aggregator_, op_events_),
      publisher_(directory_, sources_.tracer),
      trace_service_(directory_, recorder_, aggregator_.trace_builder()),
      thread_([this](IterationKind kind) { return RunIteration(kind); }) {
  LogDebug("starting collector {} with directory {}", STEPSCOPE_VERSION, directory_);
  globals_.user_metrics.ClearValues();
  globals_.torch_hooks.SetInWindow(true);
  recorder_.SetStepCountListener([this](uint64_t step_count) {
    if (publisher_.RecordStepCount(step_count)) thread_.Wake();
  });
  settings_.Load();
  thread_.Start();
  recording::g_event_sink = &event_sink_;
}

void Collector::AttachCuda() {
  globals_.gpu_runtime.Load();
  if (!settings_.ShouldAttachCupti()) {
    sources_.tracer.DisablePermanently();
  } else if (sources_.tracer.Attach()) {
    status_tracker_.MarkCuptiAttached();
    interposer_.InstallHooks();
  }
  op_events_.Update();
}

void Collector::Finish() {
  LogDebug("the process is exiting; running the final iteration");
  thread_.RunIterationAndWait(IterationKind::kFinal);
  recording::g_event_sink = nullptr;
}

TimePoint Collector::RunIteration(IterationKind kind) {
  const bool is_periodic = kind == IterationKind::kPeriodic;
  const bool is_final = kind == IterationKind::kFinal;
  globals_.gpu_runtime.SetRelaxedCaptureMode();
  if (!is_periodic) {
    is_final ? recorder_.EndIntervalAtExit() : recorder_.EndIntervalIfTracing();
    std::this_thread::sleep_for(kFlushDelay);
  }
  interposer_.ReclaimIfIdle();
  op_events_.Update();
  const TimePoint schedule_deadline =
      recorder_.UpdateSchedule(aggregator_.GetWorkloadStats(), aggregator_.TakeRecurrences());
  feeder_.FeedAggregator(kind);
  trace_service_.WriteChunk(is_final);
  globals_.torch_hooks.SetOpHookForced(recorder_.MarkersRequireOpHooks());
  // The thread that calls exit() may hold the dynamic linker's lock.
  if (!is_final) library_scanner_.ScanIfDue();
  if (publisher_.TakeSnapshotRequest() || !is_periodic || Now() >= next_publish_time_) {
    next_publish_time_ = Now() + kPublishInterval;
    PublishSnapshot();
    settings_.Reload();
  }
  if (is_final) sources_.tracer.SetAllowed(false);
  return std::min(schedule_deadline, Now() + kIterationInterval);
}

void Collector::PublishSnapshot() {
  status_tracker_.UpdateStatus(status_);
  if (!status_.gpus.empty() || status_.loop.step_count > 0) EnablePublishing();
  if (!publishing_enabled_) return;
  status_.identity = identity_.GetIdentity();
  status_.config = settings_.config();
  status_.versions = library_scanner_.versions();
  status_.dropped_host_event_count = feeder_.GetDroppedHostEventCount();
  Snapshot snapshot = BuildSnapshot(status_, aggregator_, globals_.names);
  trace_service_.PollRequest(snapshot.training_job, snapshot.rank);
  publisher_.Publish(std::move(snapshot), status_);
}

}  // namespace stepscope::runtime
