#include "collectors/core/recording/update_counter.h"

#include <algorithm>
#include <utility>

namespace stepscope::recording {
namespace {

// More distinct optimizers than this, each with its own backward pass, are not one step: the loop
// creates an optimizer per iteration, or has an unsupported structure.
constexpr uint64_t kMaxOptimizersPerStep = 64;
// An optimizer that updates more often than this within one step has replaced the primary.
constexpr uint64_t kMaxSecondaryUpdatesPerStep = 8;
// DeepSpeed calls the optimizer once for each sub-group of parameters.
constexpr uint64_t kMaxExpectedSubGroups = 64;

}  // namespace

UpdateCounter::Result UpdateCounter::AddUpdate(const Update& update) {
  const bool has_new_gradients =
      update.pass_count > std::exchange(pass_count_at_update_, update.pass_count);
  if (optimizers_.empty() || (has_new_gradients && update.has_new_batch)) {
    previous_primary_id_.reset();
    return EndSteps(update, 1);
  }
  if (has_new_gradients && update.optimizer_id == previous_primary_id_) {
    previous_primary_id_.reset();
    secondary_id_ = primary_id_;
    excess_step_count_ += provisional_step_count_;
    return EndSteps(update, 1);
  }
  const auto [entry, is_new] = optimizers_.try_emplace(update.optimizer_id, update.pass_count);
  if (!is_new) return AddRepeatedUpdate(update, entry->second);
  if (optimizers_.size() <= kMaxOptimizersPerStep ||
      update.pass_count - pass_count_at_step_ <= kMaxOptimizersPerStep) {
    return {};
  }
  optimizers_.clear();
  return {.has_too_many_optimizers = true};
}

UpdateCounter::Result UpdateCounter::AddRepeatedUpdate(const Update& update,
                                                       OptimizerState& optimizer) {
  if (update.pass_count == optimizer.pass_count && update.pass_count != 0 &&
      !update.has_new_batch && !update.has_hidden_pass) {
    ++continuation_count_;  // the same update is continuing with its next parameter group
    return {};
  }
  // It is the primary, or it shares the primary's backward pass and the primary was skipped.
  if (optimizer.pass_count == pass_count_at_step_) {
    if (++provisional_step_count_ > kMaxSecondaryUpdatesPerStep) previous_primary_id_.reset();
    return EndSteps(update, 1);
  }
  // It repeats with backward passes of its own. Either it is secondary, as a delayed actor in
  // reinforcement learning is, or it has replaced the primary and each of its updates was a step.
  optimizer.pass_count = update.pass_count;
  const uint64_t update_count = ++optimizer.update_count;
  if (optimizers_.size() == 2 && update.optimizer_id != secondary_id_) {
    previous_primary_id_ = primary_id_;
    provisional_step_count_ = update_count;
    return EndSteps(update, update_count);
  }
  if (update_count <= kMaxSecondaryUpdatesPerStep) return {};
  previous_primary_id_.reset();
  secondary_id_.reset();
  return EndSteps(update, update_count);
}

UpdateCounter::Result UpdateCounter::EndSteps(const Update& update, uint64_t step_count) {
  // Erasing only the other entries avoids an allocation in each step.
  std::erase_if(optimizers_, [&](const auto& entry) { return entry.first != update.optimizer_id; });
  optimizers_[update.optimizer_id] = {update.pass_count};
  primary_id_ = update.optimizer_id;
  pass_count_at_step_ = update.pass_count;
  max_continuation_count_ =
      std::max(max_continuation_count_, std::exchange(continuation_count_, 0));
  const uint64_t offset = std::min(step_count, excess_step_count_);
  excess_step_count_ -= offset;
  return {.ends_step = true, .step_count = step_count - offset};
}

bool UpdateCounter::IsAmbiguous() const {
  return continuation_count_ > std::max(kMaxExpectedSubGroups, 2 * max_continuation_count_);
}

}  // namespace stepscope::recording
