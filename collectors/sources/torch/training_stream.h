#pragma once

#include <optional>

#include "collectors/core/recording/loop_event.h"
#include "collectors/sources/torch/torch_abi.h"

namespace stepscope::torch {

// The stream on which one thread last trained. A prefetcher fetches under a side stream, which is
// idle even while the GPU is busy. A fetch delays training only for as long as the training stream
// is idle, so it is timed on that stream. Not thread-safe.
class TrainingStream {
 public:
  using EventType = recording::LoopEvent::Type;

  // Returns the stream on which to time an event, or std::nullopt for the thread's current stream.
  std::optional<TorchStream> SelectStream(EventType type, int device) const {
    using enum EventType;
    const bool is_input = type == kLoaderStart || type == kFetchBegin || type == kFetchEnd ||
                          type == kEvaluationFetch || type == kHostWaitEnd || type == kInferenceOp;
    return is_input && stream_ && stream_->device_index == device ? stream_ : std::nullopt;
  }

  void ObserveEvent(EventType type, const TorchStream& stream, bool capturing) {
    using enum EventType;
    if (type != kBackwardBegin && type != kMarkedStep && type != kExplicitStep) return;
    // A captured graph is replayed on another stream, and the job may destroy an external stream.
    const bool is_reusable = !capturing && static_cast<uint64_t>(stream.id) <= kMaxPooledStreamId;
    stream_ = is_reusable ? std::optional(stream) : std::nullopt;
  }

 private:
  static constexpr uint64_t kMaxPooledStreamId = 0xffff;

  std::optional<TorchStream> stream_;
};

}  // namespace stepscope::torch
