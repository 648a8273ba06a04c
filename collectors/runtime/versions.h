// The versions of the libraries that a process has loaded. Each is empty if it is unknown.
#pragma once

#include <string>

namespace stepscope::runtime {

struct Versions {
  std::string torch;
  std::string cuda;
  std::string nccl;
  bool operator==(const Versions&) const = default;
};

// Adds the versions of newly loaded libraries. Takes the dynamic linker's lock.
void UpdateVersions(Versions& versions);

}  // namespace stepscope::runtime
