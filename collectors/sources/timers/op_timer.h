// Times ops on their streams with a pair of events, for jobs that have no kernel records.
#pragma once

#include <atomic>
#include <deque>
#include <map>

#include "collectors/core/types/gpu_record.h"
#include "collectors/platform/event_pool.h"
#include "common/base/debug_assert.h"
#include "common/base/mutex.h"

namespace stepscope::timers {

// Any thread may begin an op, and the same thread ends it. Only the background thread calls
// TakeRecords(). Lock order: before EventPool. `mutex_` is never held during a driver call.
class OpTimer {
 public:
  explicit OpTimer(platform::EventPool& event_pool) : event_pool_(event_pool) {}

  // For debugging: makes EndOp() wait until the GPU has completed the op.
  void set_synchronous(bool synchronous) { synchronous_ = synchronous; }

  // Returns the op's ID, or 0 if it cannot be timed. `parent_id` is the enclosing timed op, or 0.
  uint64_t BeginOp(NameId name, const Stream& stream, uint64_t parent_id);
  // Returns false if the mode is synchronous and the GPU has failed.
  bool EndOp(uint64_t id);

  // Adds the ops that the GPU has completed to `batch`. `force` discards the pending ones.
  void TakeRecords(bool force, RecordBatch& batch);

 private:
  struct Op {
    uint64_t id = 0;
    uint64_t parent_id = 0;  // 0 unless the parent is on the same stream
    TimedOp record;
    Stream stream;
    platform::Event calibration_event;  // directly before `begin_event`, for a sample of the ops
    platform::Event begin_event;
    platform::Event end_event;
  };
  struct ChildTotals {
    Duration duration{};
    int segment_count = 0;  // that the children add to their parent
  };
  struct Measurement {
    TimedOp record;
    int segment_count;  // into which its children divide its self time
  };

  Op* GetOldestEndedOp();
  std::optional<Measurement> MeasureOp(const Op& op);
  Duration EstimateEventCost() const;

  platform::EventPool& event_pool_;
  std::atomic<bool> synchronous_ = false;
  std::atomic<uint64_t> overflow_count_ = 0;

  Mutex mutex_;
  uint64_t last_id_ STEPSCOPE_GUARDED_BY(mutex_) = 0;
  std::map<uint64_t, Op> open_ops_ STEPSCOPE_GUARDED_BY(mutex_);
  std::deque<Op> ended_ops_ STEPSCOPE_GUARDED_BY(mutex_);

  ThreadChecker background_thread_;
  std::map<uint64_t, ChildTotals> child_totals_;  // by parent ID
  std::deque<Duration> calibration_samples_;
};

}  // namespace stepscope::timers
