#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>

namespace stepscope::recording {

// Counts steps from optimizer updates. A step ends at each update of the *primary* optimizer, which
// is the first to update in an iteration: an iteration's last update is identifiable only when the
// next iteration begins. Not thread-safe.
class UpdateCounter {
 public:
  struct Update {
    uint64_t optimizer_id = 0;
    uint64_t pass_count = 0;     // of all backward passes so far
    bool has_new_batch = false;  // a batch was fetched since the previous update
    // Gradients may have been computed with no backward pass, by compiled code or a graph replay.
    bool has_hidden_pass = false;
  };
  struct Result {
    bool ends_step = false;
    // The increase of the step count. It is 0 to offset steps that were counted by mistake, and
    // above 1 to add steps that were missed.
    uint64_t step_count = 0;
    // Each iteration appears to create a new optimizer, so steps cannot be counted.
    bool has_too_many_optimizers = false;
  };

  Result AddUpdate(const Update& update);

  // Whether so many updates have had no new gradients that they may be steps, not the parameter
  // groups of one step. The next step clears it.
  bool IsAmbiguous() const;

 private:
  struct OptimizerState {
    uint64_t pass_count = 0;    // at its last update
    uint64_t update_count = 1;  // since the last step ended
  };

  Result AddRepeatedUpdate(const Update& update, OptimizerState& optimizer);
  Result EndSteps(const Update& update, uint64_t step_count);

  // The optimizers that have updated since the last step ended, including the primary.
  std::unordered_map<uint64_t, OptimizerState> optimizers_;
  uint64_t primary_id_ = 0;
  uint64_t pass_count_at_step_ = 0;
  uint64_t pass_count_at_update_ = 0;

  // A new primary is provisional for its first steps. If the previous primary updates again in that
  // time, the new one is a secondary optimizer, and its steps are subtracted from the next ones.
  std::optional<uint64_t> previous_primary_id_;
  std::optional<uint64_t> secondary_id_;
  uint64_t provisional_step_count_ = 0;
  uint64_t excess_step_count_ = 0;

  // Updates with no new gradients, in this step and at most in an earlier step.
  uint64_t continuation_count_ = 0;
  uint64_t max_continuation_count_ = 0;
};

}  // namespace stepscope::recording
