#pragma once

#include "collectors/include/stepscope/stepscope.h"
#include "common/base/exception_guard.h"

namespace stepscope::api {

// Returns the status that `action` returns. If it throws, counts an internal error and returns
// STEPSCOPE_ERROR_MEMORY.
template <typename Action>
stepscope_status CallWithStatus(Action action) {
  stepscope_status status = STEPSCOPE_ERROR_MEMORY;
  CatchExceptions(Component::kApi, [&] { status = action(); });
  return status;
}

}  // namespace stepscope::api
