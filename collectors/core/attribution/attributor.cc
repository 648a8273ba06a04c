#include "collectors/core/attribution/attributor.h"

#include <algorithm>
#include <utility>

#include "common/base/debug_assert.h"

namespace stepscope::attribution {

namespace {

// Limits on how far steps may advance, and how many records may accumulate, behind an interval
// whose records have not arrived.
constexpr Duration kRecordWaitTimeout = 60s;
constexpr size_t kMaxPendingRecords = 500'000;
// Time for the records of finished kernels to arrive.
constexpr Duration kRecordDeliveryTime = 2s;
// Ops count as fractional records, so that continuous tracing also ends in a job with no launches.
constexpr uint64_t kOpsPerRecord = 10;

}  // namespace

Attributor::Attributor(const NameTable& names, StreamClock& clock, TimePoint now)
    : intervals_(now),
      profile_builder_(names, ops_, phases_),
      trace_builder_(names),
      step_assembler_(clock),
      accounted_until_(now) {}

void Attributor::Configure(const CollectorConfig& config) {
  collects_ranges_ =
      config.collection == Collection::kHost || config.collection == Collection::kAll;
  profile_builder_.set_detail(config.detail);
}

IngestResult Attributor::Ingest(const PipelineInput& input) {
  IngestResult result;
  result.invalid_record_count = IngestRecords(input.batch, input.now);
  complete_until_ = input.is_final ? kNever : input.batch.complete_until;
  result.range_durations = ops_.ReplayEvents(input.host_events, trace_builder_.GetScopeOutput());
  ops_.AddTimedOps(input.batch.timed_ops);
  if (!collects_ranges_) ops_.DiscardOpenScopes(input.now);
  intervals_.AddIntervals(input.recorder_output);
  result.steps = IngestPhaseMarkers(input);
  return result;
}

// Returns the number of invalid records.
uint64_t Attributor::IngestRecords(const RecordBatch& batch, TimePoint now) {
  record_count_ += batch.records.size() + batch.timed_ops.size() + batch.overflow_count;
  const uint64_t invalid_count = records_.Add(batch.records, now);
  if (batch.lossy || invalid_count * 100 > batch.records.size()) lossy_until_ = now;
  if (batch.has_missed_launches) missed_launches_until_ = now;
  return invalid_count;
}

// Returns IngestResult::steps.
std::vector<FinishedStep> Attributor::IngestPhaseMarkers(const PipelineInput& input) {
  const std::vector<PhaseMarker>& markers = input.recorder_output.markers;
  trace_builder_.AddPhaseMarkers(markers);
  for (const PhaseMarker& marker : markers) phases_.Set(marker.host_time, marker.transition.next);
  step_assembler_.AddPhaseMarkers(markers);

  std::vector<FinishedStep> reported_steps;
  for (const FinishedStep& step : step_assembler_.PollFinishedSteps(input.is_final)) {
    last_step_end_ = step.end.wall_time;
    // A kernel that blocks record delivery must not delay the steps whose times need no records.
    const bool needs_records = input.has_gpu_records && !step.end.IsOnGpu();
    const bool report = !needs_records && (steps_.empty() || steps_.back().already_reported);
    if (report) reported_steps.push_back(step);
    steps_.push_back({step});
    steps_.back().already_reported = report;
  }
  return reported_steps;
}

bool Attributor::IsIntervalComplete(const TracingInterval& interval) const {
  if (interval.ends_step && steps_.empty()) return false;
  return !interval.traced || complete_until_ >= interval.end;
}

std::optional<AttributedInterval> Attributor::TakeCompleteInterval(Duration median_step_duration) {
  if (intervals_.empty() || !IsIntervalComplete(intervals_.front())) return std::nullopt;
  return FinalizeInterval(intervals_.PopFront(), median_step_duration);
}

AttributedInterval Attributor::TakeExitInterval() {
  const TimePoint time = intervals_.popped_until();
  return FinalizeInterval({{.begin = time, .end = time}}, 0ns);
}

Duration Attributor::TakeOverdueWallTime(TimePoint now, Duration median_step_duration) {
  // Without a median, a long kernel is indistinguishable from a hang.
  const Duration timeout = median_step_duration > 0ns
                               ? GetOverrunThreshold(median_step_duration) + kRecordDeliveryTime
                               : kRecordWaitTimeout;
  const TimePoint end = now - timeout;
  if (intervals_.empty() || end <= std::max(accounted_until_, last_step_end_)) return 0ns;
  return end - std::exchange(accounted_until_, end);
}

AttributedInterval Attributor::FinalizeInterval(const PendingInterval& interval,
                                                Duration median_step_duration) {
  AttributedInterval result{interval};
  if (interval.traced) result.work = BuildTracedWork(interval);
  if (interval.ends_step) result.step = TakeStep(interval, median_step_duration);
  trace_builder_.EndInterval(interval, result.step, interval.begin < lossy_until_);
  if (result.step || !interval.regular) {
    const TimePoint end =
        std::max(accounted_until_, result.step ? result.step->end.wall_time : interval.end);
    result.wall_time = end - std::exchange(accounted_until_, end);
  }
  return result;
}

TracedWork Attributor::BuildTracedWork(const PendingInterval& interval) {
  TracedWork work{.records = records_.TakeBefore(interval.records_until),
                  .opens_window = interval.OpensWindow(),
                  .lossy = interval.begin < lossy_until_};
  GpuRecords& records = work.records;
  RemoveOutOfWindowRecords(interval, records);
  work.unrepairable_record_count = graph_repair_.Repair(
      records, records_.GetPendingRecords(), {interval.window_begin, interval.window_end});
  trace_builder_.AddRecords(interval, records, ops_);
  if (!interval.regular && interval.OpensWindow()) graph_repair_.RemovePartialFirstLaunch(records);
  if (!interval.ends_step && interval.ClosesWindow())
    graph_repair_.RemovePartialLastLaunch(records);
  for (const GpuRecord& record : records) last_traced_end_ = std::max(last_traced_end_, record.end);
  work.profile =
      profile_builder_.BuildProfile(records, ops_.TakeOpsBefore(interval.end), accounted_until_);
  ProfileBuilder::AddTimedOps(ops_.TakeTimedOpsBefore(interval.end), work.profile);
  return work;
}

// Peer-to-peer copies are also recorded outside windows, where they have no launch time.
void Attributor::RemoveOutOfWindowRecords(const PendingInterval& interval,
                                          GpuRecords& records) const {
  const TimePoint min_start = interval.OpensWindow() ? accounted_until_ : TimePoint{};
  TimePoint max_start = kNever;
  if (interval.ClosesWindow()) {
    max_start = interval.ends_step ? steps_.front().end.wall_time : interval.end;
  }
  std::erase_if(records, [&](const GpuRecord& record) {
    return record.copy_kind == CopyKind::kPeerToPeer &&
           (record.start < min_start || record.start > max_start);
  });
}

AttributedStep Attributor::TakeStep(const TracingInterval& interval,
                                    Duration median_step_duration) {
  STEPSCOPE_DEBUG_ASSERT(!steps_.empty());
  AttributedStep step = steps_.front();
  steps_.pop_front();
  const TimePoint host_begin = std::exchange(host_step_begin_, interval.end);
  step.host_duration = interval.end - host_begin;
  step.has_missing_records =
      interval.traced && host_begin < std::max(lossy_until_, missed_launches_until_);
  if (!step.already_reported && !step.end.IsOnGpu()) {
    host_time_corrector_.CorrectStep(
        step, interval.traced ? std::optional(last_traced_end_) : std::nullopt,
        median_step_duration);
  }
  return step;
}

void Attributor::EndIteration(TimePoint now) {
  const bool blocked =
      !intervals_.empty() && intervals_.front().traced && !IsIntervalComplete(intervals_.front());
  const bool overdue =
      blocked && (last_step_end_ - intervals_.front().end > kRecordWaitTimeout ||
                  records_.size() + ops_.size() / kOpsPerRecord > kMaxPendingRecords);
  overdue_iteration_count_ = overdue ? overdue_iteration_count_ + 1 : 0;

  const std::optional<TimePoint> traced_begin = intervals_.FindOldestTracedBegin();
  if (!traced_begin) records_.TakeBefore(kNever);
  ops_.EraseBefore(traced_begin.value_or(now));
  phases_.EraseBefore(traced_begin.value_or(now));
}

void Attributor::FillWorkloadStats(WorkloadStats& workload) const {
  workload.record_count =
      static_cast<double>(std::max(record_count_, ops_.op_count() / kOpsPerRecord));
  workload.last_step_end = last_step_end_;
}

}  // namespace stepscope::attribution
