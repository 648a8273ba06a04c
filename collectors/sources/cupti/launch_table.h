// Maps the correlation ID of each recent launch to its host time, thread and sequence number.
//
// CUPTI's `queued` timestamps would give the time. But with those enabled, CUPTI 13.0 never reuses
// its device buffers, which leaks 80 bytes per kernel on both GPU and host, and before 13.4 it can
// deadlock while it allocates one.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "common/base/clock.h"

namespace stepscope::cupti {

// Thread-safe and lock-free.
class LaunchTable {
 public:
  // The `time` of a launch that is recorded only because a pause is delayed.
  static constexpr TimePoint kAfterWindow = TimePoint::min();

  struct Launch {
    TimePoint time;
    uint32_t number;  // LaunchCounter::launch_count()
    uint16_t thread;
    uint32_t missed_count = 0;  // LaunchCounter::missed_count()
    bool replayed_while_paused = false;
  };

  void Insert(uint32_t correlation_id, Launch launch) {
    Slot& slot = slots_[correlation_id % kSlotCount];
    slot.time.store(launch.time, std::memory_order_relaxed);
    slot.number.store(launch.number, std::memory_order_relaxed);
    slot.thread.store(launch.thread, std::memory_order_relaxed);
    slot.missed_count.store(launch.missed_count, std::memory_order_relaxed);
    slot.replayed_while_paused.store(launch.replayed_while_paused, std::memory_order_relaxed);
    slot.correlation_id.store(correlation_id, std::memory_order_release);
  }

  void MarkReplayedWhilePaused(uint32_t correlation_id) {
    Slot& slot = slots_[correlation_id % kSlotCount];
    if (slot.correlation_id == correlation_id) slot.replayed_while_paused = true;
  }

  // Returns `std::nullopt` if the launch was never inserted or has been overwritten.
  std::optional<Launch> Find(uint32_t correlation_id) const {
    const Slot& slot = slots_[correlation_id % kSlotCount];
    if (slot.correlation_id.load(std::memory_order_acquire) != correlation_id ||
        slot.time.load() == TimePoint{}) {
      return std::nullopt;
    }
    return Launch{slot.time, slot.number, slot.thread, slot.missed_count,
                  slot.replayed_while_paused};
  }

 private:
  static constexpr size_t kSlotCount = 1 << 17;
  struct Slot {
    std::atomic<uint32_t> correlation_id;
    std::atomic<uint32_t> number;
    std::atomic<TimePoint> time;
    std::atomic<uint32_t> missed_count;
    std::atomic<uint16_t> thread;
    std::atomic<bool> replayed_while_paused;
  };

  std::vector<Slot> slots_{kSlotCount};
};

}  // namespace stepscope::cupti
