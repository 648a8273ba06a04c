#include "collectors/core/recording/module_counter.h"

namespace stepscope::recording {
namespace {

// A module that runs less often than once in this many training modules is periodic maintenance,
// not the update that ends gradient accumulation.
constexpr uint64_t kMaxMicroBatchesPerStep = 256;

// Neither of `step` and `update` is more likely than the other to be the training step.
ModuleRole GetPriority(ModuleRole role) {
  return role == ModuleRole::kUpdate ? ModuleRole::kStep : role;
}

}  // namespace

ModuleCounter::Action ModuleCounter::AddRun(uint64_t module_id, ModuleRole role) {
  Module& module = modules_.try_emplace(module_id, role).first->second;
  ++module.run_count;
  Action action = Action::kRestartCount;
  if (step_module_ == &module) {
    action = is_ambiguous_ ? Action::kNone : Action::kEndStep;
  } else if (step_module_ != nullptr) {
    action = CompareWithStepModule(module);
  }
  if (action == Action::kRestartCount) {
    step_module_ = &module;
    is_ambiguous_ = false;
  }
  if (action == Action::kMarkAmbiguous) is_ambiguous_ = true;
  module.step_module = step_module_;
  module.step_count = step_count();
  return action;
}

ModuleCounter::Action ModuleCounter::CompareWithStepModule(const Module& module) const {
  // A module that has run only once may be initialization.
  if (module.run_count == 1) return Action::kNone;
  if (step_count() == 1) return Action::kRestartCount;
  const bool has_interval = module.step_module == step_module_;
  const uint64_t interval = has_interval ? step_count() - module.step_count : 1;
  const bool is_training = step_module_->role == ModuleRole::kTrain;
  if (is_training && interval > kMaxMicroBatchesPerStep) return Action::kNone;

  const ModuleRole priority = GetPriority(module.role);
  const ModuleRole step_priority = GetPriority(step_module_->role);
  if (priority > step_priority) return Action::kRestartCount;
  // Modules that alternate give the same count. Otherwise, an `update` after every few training
  // modules may apply accumulated gradients, or may update a target network.
  const bool conflicts = priority == step_priority
                             ? interval != 1
                             : is_training && module.role == ModuleRole::kUpdate && interval > 1;
  return conflicts ? Action::kMarkAmbiguous : Action::kNone;
}

}  // namespace stepscope::recording
