#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace stepscope::recording {

// Detects an evaluation whose loader is iterated with gradients enabled, so that its fetches look
// like those of training. The evidence is that the batches are consumed with no backward pass.
// Not thread-safe.
class EvaluationDetector {
 public:
  // Both return whether the batches since the last backward pass were for evaluation. `ran_forward`
  // is whether an autograd graph was built since the last event.
  bool OnLoaderStart(bool ran_forward) {
    is_suspected_ = true;
    return EndBatch(ran_forward);
  }
  bool OnFetchBegin(bool ran_forward) {
    const bool was_evaluation = EndBatch(ran_forward);
    ++fetch_count_;
    return was_evaluation;
  }

  void OnInferenceOp() { ran_inference_ = true; }

  void OnBackwardBegin() {
    if (fetch_count_ != 0) expected_fetch_count_ = fetch_count_;
    fetch_count_ = forward_count_ = 0;
    is_suspected_ = ran_inference_ = false;
  }

  void OnStepEnd() {
    OnBackwardBegin();
    expected_forward_count_ = std::exchange(max_forward_count_, 0);
  }

  // Whether the fetches differ from the loop's usual pattern. Only then are ops worth inspecting.
  bool IsSuspected() const { return is_suspected_ || fetch_count_ > expected_fetch_count_; }

 private:
  bool EndBatch(bool ran_forward) {
    if (ran_forward) max_forward_count_ = std::max(max_forward_count_, ++forward_count_);
    // A pipeline schedule also runs forward passes ahead, but equally many in every step.
    const bool was_evaluation = std::exchange(ran_inference_, false) ||
                                (ran_forward && forward_count_ > 2 * expected_forward_count_ + 2);
    if (was_evaluation) {
      fetch_count_ = 0;
      is_suspected_ = true;
    }
    return was_evaluation;
  }

  // Since the last backward pass.
  bool is_suspected_ = false;
  bool ran_inference_ = false;
  uint64_t fetch_count_ = 0;
  uint64_t forward_count_ = 0;  // of forward passes that a fetch followed

  uint64_t expected_fetch_count_ = 0;
  uint64_t max_forward_count_ = 0;       // in this step
  uint64_t expected_forward_count_ = 0;  // the maximum in the previous step
};

}  // namespace stepscope::recording
