#include "collectors/sources/torch/torch_version.h"

#include <charconv>
#include <filesystem>
#include <fstream>
#include <memory>

#include "collectors/platform/shared_library.h"

namespace stepscope::torch {

// Parses torch/version.py, because a call into Python would need the GIL.
std::string ReadVersion() {
  constexpr std::string_view kExtension = "/torch/_C.";
  if (!platform::SharedLibrary::FindLoaded({"libtorch_python.so"})) return "";
  // That library may be in any directory, but the extension that loads it is in the package.
  std::ifstream maps("/proc/self/maps");
  std::string mapping;
  while (std::getline(maps, mapping) && !mapping.contains(kExtension)) {
  }
  if (!maps) return "";
  const std::filesystem::path extension = mapping.substr(mapping.find('/'));
  std::ifstream file(extension.parent_path() / "version.py");
  for (std::string line; std::getline(file, line);) {
    const size_t quote = line.find('\'');
    if (line.starts_with("__version__") && quote != std::string::npos) {
      return line.substr(quote + 1, line.find('\'', quote + 1) - quote - 1);
    }
  }
  return "";
}

bool IsUntestedVersion(std::string_view version) {
  const char* const begin = std::to_address(version.begin());
  const char* const end = std::to_address(version.end());
  std::pair<int, int> numbers;
  const char* const separator = std::from_chars(begin, end, numbers.first).ptr;
  return separator != end && *separator == '.' &&
         std::from_chars(separator + 1, end, numbers.second).ec == std::errc{} &&
         numbers > kMaxTestedVersion;
}

}  // namespace stepscope::torch
