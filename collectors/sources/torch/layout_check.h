#pragma once

#include "collectors/platform/shared_library.h"
#include "collectors/sources/torch/torch_abi.h"

namespace stepscope::torch {

// Returns whether `libtorch` uses the RecordFunctionCallback layout of torch_abi.h, which PyTorch
// does not guarantee. The check runs no callback.
bool VerifyCallbackLayout(const platform::SharedLibrary& libtorch, const TorchAbi& abi);

}  // namespace stepscope::torch
