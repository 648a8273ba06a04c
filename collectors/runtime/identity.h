// Determines a process's job and rank from its process group and its launcher's environment.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "collectors/platform/python_interpreter.h"

namespace stepscope::runtime {

struct Identity {
  std::string job;
  std::string rank;  // empty if the launcher set none
  std::string world_size;
  uint32_t local_rank = 0;
  bool operator==(const Identity&) const = default;
};

// Returns an environment variable's value, or the empty string if it is not set.
using EnvGetter = std::function<std::string(const char* name)>;

// `program_name` is the job's name if the environment provides none. `group` has size 0 if it is
// unknown.
Identity FindIdentity(const EnvGetter& get_env, const std::string& program_name,
                      platform::ProcessGroup group);

// Returns the script, module or executable that `command_line` runs. Each argument ends with NUL.
std::string ParseProgramName(const std::string& command_line);

// Whether `command_line` is one that Python's multiprocessing generates, which names no script.
bool IsMultiprocessingChild(const std::string& command_line);

}  // namespace stepscope::runtime
