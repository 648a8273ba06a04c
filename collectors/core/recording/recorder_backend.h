#pragma once

#include <cstdint>

#include "collectors/core/recording/loop_event.h"
#include "collectors/core/types/name_table.h"
#include "collectors/core/types/stream.h"
#include "common/base/clock.h"

namespace stepscope::recording {

// The Recorder's interface to the GPU driver, the tracer and the framework. Any thread may call it.
// GetTime and SetTracing run with the Recorder's mutex held, and must not call the Recorder.
class RecorderBackend {
 public:
  virtual ~RecorderBackend() = default;
  virtual TimePoint GetTime() { return Now(); }
  // Returns the framework's current stream on the calling thread.
  virtual Stream GetCurrentStream() = 0;
  virtual Stream QueryStream(StreamHandle) { return GetCurrentStream(); }
  // Returns the stream on which to time a loop event of the calling thread.
  virtual Stream GetLoopStream(LoopEvent::Type) { return GetCurrentStream(); }
  // Replaces the calling thread's query.
  virtual void SetOpQuery(OpQuery) {}
  // See LoopEvent::forward_progress.
  virtual uint64_t GetForwardProgress() = 0;
  virtual void SetTracing(bool tracing) = 0;
  // Starts timing an op on its stream. `parent_id` is the enclosing op's timing ID, or 0. Returns
  // the new timing ID, or 0 on failure.
  virtual uint64_t BeginTiming(NameId, StreamHandle, uint64_t /*parent_id*/) { return 0; }
  virtual void EndTiming(NameId, uint64_t /*timing_id*/) {}
};

}  // namespace stepscope::recording
