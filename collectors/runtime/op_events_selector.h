// Decides whether ops are timed with events. Under `op_events: auto` that depends on CUPTI's state.
#pragma once

#include "collectors/core/recording/recorder.h"
#include "collectors/sources/cupti/tracer.h"
#include "common/base/mutex.h"

namespace stepscope::runtime {

// Thread-safe. `mutex_` keeps a stale decision from overwriting a newer one.
// Lock order: before Tracer.
class OpEventsSelector {
 public:
  OpEventsSelector(cupti::Tracer& tracer, recording::Recorder& recorder)
      : tracer_(tracer), recorder_(recorder) {}

  // Takes effect at the next Update().
  void SetMode(OpEvents mode) {
    const MutexLock lock(mutex_);
    mode_ = mode;
  }
  // Applies the decision to the recorder, and returns the state of the `op_events` collector.
  CollectorState Update();

 private:
  cupti::Tracer& tracer_;
  recording::Recorder& recorder_;
  Mutex mutex_;
  OpEvents mode_ STEPSCOPE_GUARDED_BY(mutex_) = OpEvents::kOff;
};

}  // namespace stepscope::runtime
