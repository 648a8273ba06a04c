#include "common/base/atomic_file.h"
#include "common/base/leveled_log.h"
#include "common/ipc/directory.h"
#include "exporter/cli/commands.h"
#include "exporter/cli/library_path.h"

namespace stepscope::cli {

namespace fs = std::filesystem;

// The atomic replacement means that a starting process never loads a partial file, and a running
// one keeps its mapping.
int ExecuteInstallLibrary(const std::string& directory) {
  const fs::path library = FindLibrary();
  const fs::path target = directory / library.filename();
  const std::string temporary_path = ipc::MakeTemporaryPath(directory);
  constexpr mode_t kLibraryMode = 0755;
  std::error_code error;
  fs::create_directories(directory, error);
  if (!error) {
    const auto file = WriteFileAtomically(target, temporary_path, kLibraryMode, [&](int) {
      std::error_code copy_error;
      fs::copy_file(library, temporary_path, fs::copy_options::overwrite_existing, copy_error);
      // copy_file also copies the source's mode.
      if (!copy_error) fs::permissions(temporary_path, fs::perms{kLibraryMode}, copy_error);
      return copy_error;
    });
    if (!file) error = file.error();
  }
  if (error) throw std::system_error(error, "cannot write " + target.string());
  LogMessage(LogLevel::kInfo, "installed " + target.string());
  return 0;
}

}  // namespace stepscope::cli
