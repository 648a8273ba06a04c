#pragma once

#include <cstdlib>
#include <string>

namespace stepscope::runtime {

// Returns the empty string if the environment variable is not set. Only the job's threads may call
// it: the background thread would race with the job's setenv().
inline std::string GetEnv(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace stepscope::runtime
