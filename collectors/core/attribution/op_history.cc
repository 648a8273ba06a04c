#include "collectors/core/attribution/op_history.h"

#include <algorithm>

#include "collectors/core/types/time_ordered_queue.h"

namespace stepscope::attribution {
namespace {

// Returns the name for the kernels that are launched in the scope that `begin` opens.
NameId GetKernelLabel(const HostEvent& begin) {
  return begin.kind == ScopeKind::kWrapper ? kNoName : begin.name;
}

void CountDiscardedScope(SeriesMap& series) {
  series[{.metric = Metric::kDroppedRecords, .kind = ToIndex(DropReason::kUnclosedRange)}].Increase(
      1);
}

}  // namespace

SeriesMap OpHistory::ReplayEvents(std::span<const HostEvent> events,
                                  std::vector<FinishedScope>* scopes) {
  SeriesMap series;
  for (const HostEvent& event : events) {
    if (event.thread >= threads_.size()) threads_.resize(event.thread + 1);
    ThreadState& thread = threads_[event.thread];
    switch (event.type) {
      case HostEvent::Type::kBegin:
        ProcessBegin(event, series);
        break;
      case HostEvent::Type::kEnd:
        ProcessEnd(event, series, scopes);
        break;
      case HostEvent::Type::kResetThread:
        while (!thread.open_scopes.empty()) {
          if (thread.open_scopes.back().begin.kind == ScopeKind::kRange)
            CountDiscardedScope(series);
          RemoveScope(thread, std::prev(thread.open_scopes.end()), event.time);
        }
        break;
    }
  }
  return series;
}

NameId OpHistory::FindOp(const GpuRecord& record) const {
  if (record.thread < threads_.size()) {
    const auto name = threads_[record.thread].innermost.GetValueAt(record.launch_time);
    if (name) return *name;
  }
  return latest_range_.GetValueAt(record.launch_time);
}

void OpHistory::ProcessBegin(const HostEvent& begin, SeriesMap& series) {
  ThreadState& thread = threads_[begin.thread];
  if (thread.open_scopes.size() == kMaxOpenScopesPerThread) {
    CountDiscardedScope(series);
    RemoveScope(thread, thread.open_scopes.begin(), begin.time);
  }
  thread.open_scopes.push_back({begin, ++begin_count_});
  if (begin.kind != ScopeKind::kOp) open_ranges_.push_back({begin_count_, GetKernelLabel(begin)});
  UpdateTimelines(thread, begin.time);
}

void OpHistory::ProcessEnd(const HostEvent& end, SeriesMap& series,
                           std::vector<FinishedScope>* scopes) {
  const auto close_scope_of = [&](ThreadState& thread) {
    const auto scope = std::ranges::find(thread.open_scopes.rbegin(), thread.open_scopes.rend(),
                                         end.token, [](auto& open) { return open.begin.token; });
    if (scope == thread.open_scopes.rend()) return false;
    const HostEvent& begin = scope->begin;
    if (scopes != nullptr) scopes->push_back({begin.time, end.time, begin.name, begin.thread});
    const Duration duration = end.time - begin.time;
    const bool is_range = begin.kind == ScopeKind::kRange;
    if (is_range) {
      series[{.metric = Metric::kRangeDuration, .name = begin.name}].Observe(ToSeconds(duration));
    } else {
      finished_ops_.push_back({end.time, duration - scope->child_time, begin.name});
      ++op_count_;
    }
    if (const auto parent = scope + 1; parent != thread.open_scopes.rend()) {
      parent->child_time += is_range ? scope->child_time : duration;
    }
    RemoveScope(thread, std::prev(scope.base()), end.time);
    return true;
  };
  if (close_scope_of(threads_[end.thread])) return;
  for (ThreadState& thread : threads_) {
    if (close_scope_of(thread)) return;
  }
}

void OpHistory::RemoveScope(ThreadState& thread, const std::deque<OpenScope>::iterator& scope,
                            TimePoint time) {
  if (scope->begin.kind != ScopeKind::kOp) {
    open_ranges_.erase(
        std::ranges::lower_bound(open_ranges_, scope->sequence, {}, &OpenRange::sequence));
  }
  thread.open_scopes.erase(scope);
  UpdateTimelines(thread, time);
}

void OpHistory::UpdateTimelines(ThreadState& thread, TimePoint time) {
  std::optional<NameId> innermost;
  if (!thread.open_scopes.empty()) innermost = GetKernelLabel(thread.open_scopes.back().begin);
  thread.innermost.Set(time, innermost);
  latest_range_.Set(time, open_ranges_.empty() ? kNoName : open_ranges_.back().name);
}

void OpHistory::AddTimedOps(std::span<const TimedOp> ops) {
  timed_ops_.insert(timed_ops_.end(), ops.begin(), ops.end());
}

std::vector<OpHistory::FinishedOp> OpHistory::TakeOpsBefore(TimePoint time) {
  return TakeEndedBefore(time, finished_ops_);
}

std::vector<TimedOp> OpHistory::TakeTimedOpsBefore(TimePoint time) {
  return TakeEndedBefore(time, timed_ops_);
}

void OpHistory::EraseBefore(TimePoint time) {
  for (ThreadState& thread : threads_) thread.innermost.EraseBefore(time);
  latest_range_.EraseBefore(time);
  EraseEndedBefore(time, finished_ops_);
  EraseEndedBefore(time, timed_ops_);
}

void OpHistory::DiscardOpenScopes(TimePoint now) {
  open_ranges_.clear();
  for (ThreadState& thread : threads_) {
    thread.open_scopes.clear();
    UpdateTimelines(thread, now);
  }
}

size_t OpHistory::size() const {
  size_t change_count = 0;
  for (const ThreadState& thread : threads_) change_count += thread.innermost.size();
  return change_count;
}

}  // namespace stepscope::attribution
