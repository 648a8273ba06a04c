#pragma once

#include <string>

namespace stepscope::inline types {

// The label values that identify a device.
struct Gpu {
  std::string uuid;
  std::string model;
};

}  // namespace stepscope::inline types
