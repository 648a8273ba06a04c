#include "exporter/cli/library_path.h"

#include <glob.h>

#include <memory>
#include <optional>
#include <stdexcept>

namespace stepscope::cli {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> FindFirstMatch(const fs::path& directory, const std::string& wildcards) {
  std::string pattern;
  for (const char c : directory.string()) {
    pattern += c == '/' ? std::string{c} : std::string{'\\', c};
  }
  pattern += wildcards;
  glob_t matches{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&matches, globfree);
  if (glob(pattern.c_str(), 0, nullptr, &matches) != 0) return std::nullopt;
  return matches.gl_pathv[0];
}

}  // namespace

fs::path FindLibrary() {
  const fs::path prefix = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
  const std::string metadata = "stepscope-" STEPSCOPE_VERSION ".dist-info";
  // pip puts packages in the first of these, or with --target in the second.
  std::optional<fs::path> wheel = FindFirstMatch(prefix, "/lib*/python*/*-packages/" + metadata);
  if (!wheel) wheel = FindFirstMatch(prefix, "/" + metadata);
  fs::path library = (wheel ? wheel->parent_path() / "stepscope" : prefix) / "lib" / kLibraryName;
  if (!is_regular_file(library)) throw std::runtime_error(library.string() + " is missing");
  return library;
}

}  // namespace stepscope::cli
