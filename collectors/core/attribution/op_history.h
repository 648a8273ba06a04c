#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "collectors/core/types/gpu_record.h"
#include "collectors/core/types/host_event.h"
#include "collectors/core/types/series_map.h"
#include "collectors/core/types/timeline.h"

namespace stepscope::attribution {

// Replays host events to determine the op that launched each kernel, and the duration of each op
// and range. Background thread only.
class OpHistory {
 public:
  // At this limit, the thread's oldest open scope is assumed to be unbalanced and is discarded.
  static constexpr size_t kMaxOpenScopesPerThread = 4096;

  struct FinishedOp {
    TimePoint end;
    Duration self_time;  // excludes nested ops
    NameId name;
  };

  struct FinishedScope {
    TimePoint begin;
    TimePoint end;
    NameId name;
    uint16_t thread;
  };

  // Returns the durations of the ranges that ended, which are exact, and the count of discarded
  // ones. Appends every finished op and range to `scopes` unless it is null.
  SeriesMap ReplayEvents(std::span<const HostEvent> events,
                         std::vector<FinishedScope>* scopes = nullptr);

  // Returns the innermost op or range of the thread that launched `record`. A thread with no open
  // scope is assumed to be a worker, and gets the most recently started range of any thread.
  NameId FindOp(const GpuRecord& record) const;

  void AddTimedOps(std::span<const TimedOp> ops);

  std::vector<FinishedOp> TakeOpsBefore(TimePoint time);
  std::vector<TimedOp> TakeTimedOpsBefore(TimePoint time);
  void EraseBefore(TimePoint time);
  // Call it while ranges are not collected, because the open scopes' end events may never arrive.
  void DiscardOpenScopes(TimePoint now);

  uint64_t op_count() const { return op_count_; }
  // Returns the number of stored timeline entries.
  size_t size() const;

 private:
  struct OpenScope {
    HostEvent begin;
    uint64_t sequence;  // orders the scopes of all threads by their beginning
    Duration child_time{};
  };
  struct OpenRange {
    uint64_t sequence;
    NameId name;
  };
  struct ThreadState {
    std::deque<OpenScope> open_scopes;
    Timeline<std::optional<NameId>> innermost;
  };

  void ProcessBegin(const HostEvent& begin, SeriesMap& series);
  void ProcessEnd(const HostEvent& end, SeriesMap& series, std::vector<FinishedScope>* scopes);
  void RemoveScope(ThreadState& thread, const std::deque<OpenScope>::iterator& scope,
                   TimePoint time);
  void UpdateTimelines(ThreadState& thread, TimePoint time);

  std::vector<ThreadState> threads_;
  std::deque<OpenRange> open_ranges_;  // of all threads, including wrappers
  uint64_t begin_count_ = 0;
  Timeline<NameId> latest_range_;
  std::deque<FinishedOp> finished_ops_;
  std::deque<TimedOp> timed_ops_;
  uint64_t op_count_ = 0;
};

}  // namespace stepscope::attribution
