#include "collectors/runtime/snapshot_builder.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "collectors/core/metrics/series_labels.h"
#include "common/base/exception_guard.h"

namespace stepscope::runtime {
namespace {

class SnapshotBuilder {
 public:
  SnapshotBuilder(const ProcessStatus& status, const metrics::Aggregator& aggregator,
                  const NameTable& names)
      : status_(status), aggregator_(aggregator), names_(names) {}

  Snapshot Build() {
    const Identity& identity = status_.identity;
    const std::string& configured_job = status_.config.training_job;
    snapshot_ = {.training_job = configured_job.empty() ? identity.job : configured_job,
                 .rank = identity.rank,
                 .local_rank = identity.local_rank,
                 .started_unix_ns = ToNanoseconds(status_.start_time),
                 .updated_unix_ns = ToNanoseconds(Now() + unix_offset_)};
    AddCollectorStates();
    AddProcessInfo();
    AddBuildInfo();
    if (status_.config.collection != Collection::kOff) {
      AddSteps();
      AddCollectives();
      AddSelfMetrics();
      AddTotals();
      std::ranges::copy(status_.user_series, std::back_inserter(snapshot_.series));
    }
    return std::move(snapshot_);
  }

 private:
  void AddSeries(Metric metric, std::initializer_list<LabelPair> labels, double value) {
    snapshot_.series.push_back(MakeSeries(metric, labels, value));
  }

  void AddCountIfNonzero(Metric metric, LabelPair label, uint64_t count) {
    if (count != 0) AddSeries(metric, {label}, static_cast<double>(count));
  }

  void AddTimestampIfSet(Metric metric, std::optional<TimePoint> time) {
    if (!time || *time == TimePoint{}) return;
    AddSeries(metric, {}, ToSeconds(time->time_since_epoch() + unix_offset_));
  }

  void AddCollectorStates() {
    const bool collection_off = status_.config.collection == Collection::kOff;
    for (const auto& [collector, own_state] : std::views::zip(kCollectorLabels, status_.states)) {
      const CollectorState state = collection_off ? CollectorState::Off() : own_state;
      AddSeries(Metric::kCollectorState,
                {{"collector", collector},
                 {"state", kAvailabilityLabels[ToIndex(state.state)]},
                 {"reason", kStateReasonLabels[ToIndex(state.reason)]}},
                1);
    }
  }

  void AddProcessInfo() {
    const auto add_info = [&](const Gpu& gpu) {
      AddSeries(Metric::kProcessInfo,
                {{"UUID", gpu.uuid},
                 {"gpu_model", gpu.model},
                 {"world_size", status_.identity.world_size},
                 {"step_source", kStepSourceLabels[ToIndex(status_.loop.source)]}},
                1);
    };
    if (status_.gpus.empty()) add_info({});
    for (const auto& [device, gpu] : status_.gpus) add_info(gpu);
  }

  void AddBuildInfo() {
    const Versions& versions = status_.versions;
    const bool is_pytorch = !versions.torch.empty() && !status_.saw_xla;
    AddSeries(Metric::kBuildInfo,
              {{"version", STEPSCOPE_VERSION},
               {"framework", status_.saw_xla ? "xla" : (is_pytorch ? "pytorch" : "")},
               {"framework_version", is_pytorch ? versions.torch : ""},
               {"cuda", versions.cuda},
               {"cupti", status_.cupti_version},
               {"nccl", versions.nccl},
               {"driver", status_.driver_version}},
              1);
  }

  void AddSteps() {
    if (!HasSteps()) return;
    AddSeries(Metric::kSteps, {}, static_cast<double>(status_.loop.step_count));
    AddTimestampIfSet(Metric::kStepStartTimestamp, aggregator_.step_times().last_start());
    AddTimestampIfSet(Metric::kStepEndTimestamp, aggregator_.step_times().last_end());
    if (!status_.loop.phase || status_.config.collection == Collection::kGpu) return;
    for (size_t phase = ToIndex(Phase::kData); phase < kPhaseLabels.size(); ++phase) {
      AddSeries(Metric::kPhaseActive, {{"phase", kPhaseLabels[phase]}},
                phase == ToIndex(*status_.loop.phase) ? 1 : 0);
    }
  }

  void AddCollectives() {
    if (!status_.GetState(CollectorId::kNvtx).active()) return;
    for (const auto& [key, count] : status_.loop.collectives) {
      const auto& [collective, communicator] = key;
      const std::string group = communicator != 0 ? std::format("{:016x}", communicator) : "";
      const std::initializer_list<LabelPair> labels{
          {"collective", kCollectiveLabels[ToIndex(collective)]}, {"group", group}};
      AddSeries(Metric::kCollectives, labels, static_cast<double>(count.calls));
      AddSeries(Metric::kCollectiveBytes, labels, static_cast<double>(count.bytes));
    }
  }

  // The metrics that describe the collector itself.
  void AddSelfMetrics() {
    AddTimestampIfSet(Metric::kLastTracedTimestamp, aggregator_.last_traced_end());
    AddSeries(Metric::kOverheadRatio, {}, aggregator_.GetOverheadRatio());
    const auto add_dropped = [&](DropReason reason, uint64_t count) {
      AddCountIfNonzero(Metric::kDroppedRecords, {"reason", kDropReasonLabels[ToIndex(reason)]},
                        count);
    };
    add_dropped(DropReason::kHostQueueFull, status_.dropped_host_event_count);
    add_dropped(DropReason::kTooManyNames, names_.overflow_count());
    for (size_t index = 0; index < kComponentCount; ++index) {
      const auto component = static_cast<Component>(index);
      AddCountIfNonzero(Metric::kInternalErrors, {"component", GetComponentName(component)},
                        GetInternalErrorCount(component));
    }
  }

  void AddTotals() {
    const metrics::SeriesLabeler labeler(names_, aggregator_.profile_builder(),
                                         [&](uint8_t device) {
                                           const auto gpu = status_.gpus.find(device);
                                           return gpu != status_.gpus.end() ? gpu->second.uuid : "";
                                         });
    for (const auto& [key, distribution] : aggregator_.totals()) {
      const bool needs_steps =
          key.metric == Metric::kStepDuration || key.metric == Metric::kPhaseDuration;
      if (needs_steps && !HasSteps()) continue;
      snapshot_.series.push_back(labeler.BuildSeries(key, distribution));
    }
  }

  // Step series are omitted once steps are undetectable: a constant count would look like a stall.
  bool HasSteps() const { return status_.GetState(CollectorId::kSteps).active(); }

  const ProcessStatus& status_;
  const metrics::Aggregator& aggregator_;
  const NameTable& names_;
  const Duration unix_offset_ = GetUnixOffset();
  Snapshot snapshot_;
};

}  // namespace

Snapshot BuildSnapshot(const ProcessStatus& status, const metrics::Aggregator& aggregator,
                       const NameTable& names) {
  return SnapshotBuilder(status, aggregator, names).Build();
}

}  // namespace stepscope::runtime
