#pragma once

#include <cstdint>

namespace stepscope::recording {

// What a compiled module's name says about its part in a training step.
enum class ModuleRole : uint8_t {
  kNone,
  kGradient,   // a step that may only compute gradients, such as `grad_step`
  kStep,       // such as `step`
  kUpdate,     // updates the parameters or some other state, such as `update`
  kTrain,      // such as `train_step`
  kOptimizer,  // certainly updates the parameters, such as `apply_gradients`
};

// What the framework should look for in the calling thread's next few ops.
enum class OpQuery : uint8_t {
  kNone,
  kForwardStart,  // reported as LoopEvent::Type::kHostWaitEnd
  kInference,     // reported as LoopEvent::Type::kInferenceOp
};

// An event of the training loop, from which steps and phases are detected.
struct LoopEvent {
  enum class Type : uint8_t {
    kLoaderStart,  // a loader creates an iterator, which may start its workers
    kFetchBegin,
    kFetchEnd,
    kEvaluationFetch,
    kHostWaitEnd,  // an op begins after a wait, and the forward pass has not begun
    kInferenceOp,  // an op begins with gradients disabled, and the forward pass has not begun
    kForwardBegin,
    kBackwardBegin,
    kBackwardEnd,
    kBackwardFailure,
    kCompiledCall,  // compiled code has run since the last update, and no backward pass has
    kUpdateBegin,
    kUpdateEnd,
    kModuleEnd,
    kMarkedStep,
    kExplicitStep,
  };
  static constexpr uint64_t kUnknown = UINT64_MAX;

  bool AnswersOpQuery() const { return type == Type::kHostWaitEnd || type == Type::kInferenceOp; }

  Type type{};
  // Identifies the optimizer or the compiled module.
  uint64_t object_id = 0;
  ModuleRole module_role = ModuleRole::kNone;
  // A counter that increases while the calling thread builds an autograd graph.
  uint64_t forward_progress = kUnknown;
  // The work is being captured in a graph and does not execute now.
  bool capturing = false;
};

}  // namespace stepscope::recording
