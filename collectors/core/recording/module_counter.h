#pragma once

#include <cstdint>
#include <map>

#include "collectors/core/recording/loop_event.h"

namespace stepscope::recording {

// Selects the compiled module that runs once per parameter update, the *step module*, from the
// modules' names and the order of their runs. Not thread-safe.
class ModuleCounter {
 public:
  enum class Action : uint8_t {
    kNone,
    kEndStep,
    kRestartCount,  // this module is now the step module, and each of its runs was a step
    kMarkAmbiguous,
  };

  Action AddRun(uint64_t module_id, ModuleRole role);
  // The number of runs of the step module.
  uint64_t step_count() const { return step_module_ != nullptr ? step_module_->run_count : 0; }

 private:
  struct Module {
    ModuleRole role = ModuleRole::kNone;
    uint64_t run_count = 0;
    // The step module and its run count, at this module's last run.
    const Module* step_module = nullptr;
    uint64_t step_count = 0;
  };

  Action CompareWithStepModule(const Module& module) const;

  std::map<uint64_t, Module> modules_;
  const Module* step_module_ = nullptr;
  bool is_ambiguous_ = false;
};

}  // namespace stepscope::recording
