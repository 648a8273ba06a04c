// Reads a YAML file of bounded size and depth. Both functions throw ConfigError.
#pragma once

#include <string>

#include "config/yaml_node.h"

namespace stepscope::config {

inline constexpr size_t kMaxConfigBytes = size_t{256} << 10;
inline constexpr size_t kMaxConfigDepth = 16;
// Counted after aliases are expanded.
inline constexpr size_t kMaxConfigValues = 10000;

std::string ReadSmallFile(const std::string& path, size_t max_bytes = kMaxConfigBytes);

// Rejects duplicate keys and a second document. `file` is the name used in error messages.
YamlNode ParseYaml(std::string text, const std::string& file);

}  // namespace stepscope::config
