#pragma once

#include "collectors/core/types/stream_clock.h"

namespace stepscope {

// Records no timing events, so that steps have only host times.
class NullStreamClock : public StreamClock {
  bool RecordEvent(const Stream&, TimePoint) override { return false; }
  ReadResult ReadOldestEvent() override { return {}; }
  void DiscardOldestEvent() override {}
};

}  // namespace stepscope
