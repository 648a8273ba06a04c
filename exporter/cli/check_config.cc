#include <iostream>

#include "config/settings.h"
#include "config/yaml_file.h"
#include "exporter/cli/commands.h"

namespace stepscope::cli {

int ExecuteCheckConfig(const std::string& file) {
  config::ResolveSettings(config::ReadSmallFile(file), file);
  std::cout << file << ": OK\n";
  return 0;
}

}  // namespace stepscope::cli
