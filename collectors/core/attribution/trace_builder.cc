#include "collectors/core/attribution/trace_builder.h"

#include <algorithm>
#include <format>
#include <utility>

#include "collectors/core/types/time_ordered_queue.h"

namespace stepscope::attribution {
namespace {

using Kind = TraceSlice::Kind;

// Exceeds the capacity of a spool file.
constexpr size_t kMaxPendingSlices = 1 << 20;

}  // namespace

void TraceBuilder::Start(uint64_t session_id, Duration unix_offset) {
  session_id_ = session_id;
  unix_offset_ = unix_offset;
  session_begin_ = step_begin_ = kNever;
  scopes_ = decltype(scopes_)();
  phases_ = decltype(phases_)();
  chunk_ = TraceChunk();
}

std::vector<OpHistory::FinishedScope>* TraceBuilder::GetScopeOutput() {
  return session_id_ != 0 && scopes_.size() < kMaxPendingSlices ? &scopes_ : nullptr;
}

void TraceBuilder::AddPhaseMarkers(std::span<const PhaseMarker> markers) {
  for (const PhaseMarker& marker : markers) {
    const TimePoint begin = std::exchange(last_marker_time_, marker.host_time);
    if (session_id_ != 0 && begin != kNever && marker.transition.ended != Phase::kNone &&
        phases_.size() < kMaxPendingSlices) {
      phases_.push_back({begin, marker.host_time, marker.transition.ended});
    }
  }
}

void TraceBuilder::AddRecords(const TracingInterval& interval, std::span<const GpuRecord> records,
                              const OpHistory& ops) {
  if (!IsInSession(interval)) return;
  for (const GpuRecord& record : records) {
    TraceSlice& slice = AddSlice(Kind::kMemset, "memset", record.start, record.end);
    slice.lane = record.stream;
    slice.device = record.device;
    slice.launched_unix_ns = ToNanoseconds(record.launch_time + unix_offset_);
    slice.bytes = record.bytes;
    if (record.type == GpuRecord::Type::kCopy) {
      slice.kind = Kind::kCopy;
      slice.name = kCopyKindLabels[ToIndex(record.copy_kind)];
      if (record.host_memory == HostMemory::kPageable) slice.name += " (pageable)";
    } else if (record.type == GpuRecord::Type::kKernel) {
      const auto& [grid, block, registers, static_shared, dynamic_shared] = record.geometry;
      slice.kind = Kind::kKernel;
      slice.name = names_.GetText(record.name);
      if (record.graph == 0) slice.op = names_.GetText(ops.FindOp(record));
      slice.geometry = {grid[0],  grid[1],   grid[2],       block[0],      block[1],
                        block[2], registers, static_shared, dynamic_shared};
    }
  }
}

void TraceBuilder::EndInterval(const TracingInterval& interval,
                               const std::optional<FinishedStep>& step, bool lossy) {
  // A step's last phase ends exactly at the end of its interval.
  const auto scopes = TakeEndedBefore(interval.end + 1ns, scopes_);
  const auto phases = TakeEndedBefore(interval.end + 1ns, phases_);
  if (!IsInSession(interval)) return;
  if (session_begin_ == kNever) session_begin_ = step_begin_ = interval.begin;
  for (const OpHistory::FinishedScope& scope : scopes) {
    AddSlice(Kind::kOp, names_.GetText(scope.name), std::max(scope.begin, session_begin_),
             scope.end)
        .lane = scope.thread;
  }
  for (const PhaseInterval& phase_interval : phases) {
    AddSlice(Kind::kPhase, kPhaseLabels[ToIndex(phase_interval.phase)],
             std::max(phase_interval.begin, session_begin_), phase_interval.end);
  }
  if (step) {
    ++chunk_.steps;
    const std::string name = std::format("step {}", step->number + 1);
    AddSlice(Kind::kHostStep, name, std::exchange(step_begin_, interval.end), interval.end);
    if (step->begin && step->IsTimed() && step->end.IsOnGpu()) {
      AddSlice(Kind::kGpuStep, name, step->begin->wall_time, step->end.wall_time);
    }
  }
  chunk_.has_gaps |= lossy || !interval.traced;
  if (interval.ends_session)
    chunk_.end = interval.ends_step ? TraceEnd::kComplete : TraceEnd::kTimedOut;
}

TraceChunk TraceBuilder::TakeChunk() {
  std::vector<TraceSlice> slices = std::exchange(chunk_.slices, {});
  TraceChunk taken = chunk_;
  taken.slices = std::move(slices);
  return taken;
}

TraceSlice& TraceBuilder::AddSlice(Kind kind, std::string_view name, TimePoint begin,
                                   TimePoint end) {
  return chunk_.slices.emplace_back(TraceSlice{kind, std::string(name),
                                               ToNanoseconds(begin + unix_offset_),
                                               std::max(end - begin, 0ns).count()});
}

}  // namespace stepscope::attribution
