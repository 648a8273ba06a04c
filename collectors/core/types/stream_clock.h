#pragma once

#include <cstdint>
#include <optional>

#include "collectors/core/types/stream.h"
#include "common/base/clock.h"

namespace stepscope::inline types {

// The time at which a stream reached a timing event.
struct StreamTimestamp {
  TimePoint wall_time;  // subject to corrections of a few milliseconds
  // The device clock's value. Differences within one `clock_epoch` are exact.
  Duration device_time{};
  uint32_t clock_epoch = 0;  // 0 is the host's clock

  static StreamTimestamp FromHostTime(TimePoint time) { return {time, time.time_since_epoch(), 0}; }
  bool IsOnGpu() const { return clock_epoch != 0; }
  Duration GetElapsedSince(const StreamTimestamp& earlier) const {
    return clock_epoch == earlier.clock_epoch ? device_time - earlier.device_time
                                              : wall_time - earlier.wall_time;
  }
};

// A FIFO queue of timing events. Training threads call RecordEvent with the Recorder's mutex held,
// concurrently with the background thread's calls of ReadOldestEvent.
class StreamClock {
 public:
  struct ReadResult {
    bool pending = false;
    std::optional<StreamTimestamp> timestamp;  // std::nullopt if pending or if the read failed
  };

  virtual ~StreamClock() = default;
  // Returns whether a timing event was enqueued on `stream`. Never blocks.
  virtual bool RecordEvent(const Stream& stream, TimePoint now) = 0;
  // Reads the oldest timing event, and removes it unless it is pending.
  virtual ReadResult ReadOldestEvent() = 0;
  // Removes the oldest timing event, for which ReadOldestEvent has returned `pending`.
  virtual void DiscardOldestEvent() = 0;
};

}  // namespace stepscope::inline types
