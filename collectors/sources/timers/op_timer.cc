#include "collectors/sources/timers/op_timer.h"

#include <algorithm>

#include "common/base/log.h"

namespace stepscope::timers {
namespace {

using platform::EventStatus;

// At this limit, the oldest open op is assumed to have no matching end.
constexpr size_t kMaxOpenOps = 1024;
constexpr size_t kMaxEndedOps = 32768;
constexpr Duration kMaxEventCost = 3us;
constexpr uint64_t kOpsPerCalibration = 16;
constexpr size_t kMaxCalibrationSamples = 64;

}  // namespace

uint64_t OpTimer::BeginOp(NameId name, const Stream& stream, uint64_t parent_id) {
  if (stream.context == nullptr) return 0;
  MutexLock lock(mutex_);
  if (ended_ops_.size() >= kMaxEndedOps) {
    ++overflow_count_;
    return 0;
  }
  const uint64_t id = ++last_id_;
  lock.unlock();
  const auto device = static_cast<uint8_t>(event_pool_.gpu_runtime().GetCurrentDevice());
  Op op{.id = id, .record = {.name = name, .device = device}, .stream = stream};
  if (id % kOpsPerCalibration == 1) op.calibration_event = event_pool_.Record(stream);
  op.begin_event = event_pool_.Record(stream);
  if (!op.begin_event) return 0;

  lock.lock();
  if (const auto parent = open_ops_.find(parent_id); parent != open_ops_.end()) {
    if (parent->second.stream == stream) op.parent_id = parent_id;
  }
  if (open_ops_.size() == kMaxOpenOps) open_ops_.erase(open_ops_.begin());
  open_ops_.emplace(id, std::move(op));
  return id;
}

bool OpTimer::EndOp(uint64_t id) {
  MutexLock lock(mutex_);
  auto node = open_ops_.extract(id);
  lock.unlock();
  if (!node) return true;
  Op& op = node.mapped();
  // A capture may have begun inside the op, or the thread may have switched devices.
  if (event_pool_.gpu_runtime().QueryStream(op.stream.handle) != op.stream) return true;
  op.end_event = event_pool_.Record(op.stream);
  const bool failed =
      synchronous_ && platform::WaitForCompletion(op.end_event) == EventStatus::kFailed;
  lock.lock();
  op.record.end = Now();
  ended_ops_.push_back(std::move(op));
  return !failed;
}

void OpTimer::TakeRecords(bool force, RecordBatch& batch) {
  background_thread_.Check();
  const TimePoint now = Now();
  batch.complete_until = std::min(batch.complete_until, now);
  std::vector<Measurement> measurements;
  for (const Op* op = GetOldestEndedOp(); op != nullptr && op->record.end < now;
       op = GetOldestEndedOp()) {
    const EventStatus status = op->end_event.Poll();
    if (status == EventStatus::kPending && !force) {
      batch.complete_until = std::min(batch.complete_until, op->record.end - 1ns);
      break;
    }
    const std::optional<Measurement> measurement =
        status == EventStatus::kDone ? MeasureOp(*op) : std::nullopt;
    if (measurement) measurements.push_back(*measurement);
    batch.lossy |= !measurement;
    const MutexLock lock(mutex_);
    ended_ops_.pop_front();
  }

  const Duration event_cost = EstimateEventCost();
  for (auto& [record, segment_count] : measurements) {
    record.duration = std::max(record.duration - segment_count * event_cost, 0ns);
    batch.timed_ops.push_back(record);
  }
  if (const uint64_t overflow_count = overflow_count_.exchange(0)) {
    LogDebug("{} ops were not timed: {} were already pending", overflow_count, kMaxEndedOps);
    batch.overflow_count += overflow_count;
    batch.lossy = true;
  }
}

// The pointer stays valid while other threads call push_back().
OpTimer::Op* OpTimer::GetOldestEndedOp() {
  const MutexLock lock(mutex_);
  return ended_ops_.empty() ? nullptr : &ended_ops_.front();
}

// Children end before their parent, so they have already been measured.
std::optional<OpTimer::Measurement> OpTimer::MeasureOp(const Op& op) {
  const auto node = child_totals_.extract(op.id);
  const ChildTotals children = node ? node.mapped() : ChildTotals{};
  const std::optional<Duration> total = op.end_event.GetElapsedSince(op.begin_event);
  if (!total) return std::nullopt;
  if (const std::optional<Duration> sample = op.begin_event.GetElapsedSince(op.calibration_event)) {
    if (calibration_samples_.size() == kMaxCalibrationSamples) calibration_samples_.pop_front();
    calibration_samples_.push_back(*sample);
  }
  if (op.parent_id != 0) {
    if (child_totals_.size() == kMaxOpenOps) child_totals_.erase(child_totals_.begin());
    ChildTotals& siblings = child_totals_[op.parent_id];
    siblings.duration += *total;
    siblings.segment_count += op.calibration_event ? 2 : 1;
  }
  Measurement measurement{op.record, children.segment_count + 1};
  measurement.record.duration = std::max(*total - children.duration, 0ns);
  return measurement;
}

// Each segment ends with an event, which itself takes time on the stream. A calibration sample is
// that time, plus any time that the stream waited for the host, so this takes the lower quartile.
Duration OpTimer::EstimateEventCost() const {
  if (calibration_samples_.empty()) return 0ns;
  std::vector samples(calibration_samples_.begin(), calibration_samples_.end());
  const auto quartile = samples.begin() + std::ssize(samples) / 4;
  std::ranges::nth_element(samples, quartile);
  return std::min(*quartile, kMaxEventCost);
}

}  // namespace stepscope::timers
