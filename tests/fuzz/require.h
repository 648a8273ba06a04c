#pragma once

#include <cstdlib>

namespace stepscope {

// Aborts if `condition` is false, which makes libFuzzer save the input.
inline void Require(bool condition) {
  if (!condition) std::abort();
}

}  // namespace stepscope
