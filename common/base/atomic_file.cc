#include "common/base/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>

namespace stepscope::inline base {

UniqueFd CreateExclusiveFile(const std::string& path, mode_t mode) {
  UniqueFd fd(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (fd) fchmod(fd.get(), mode);
  return fd;
}

std::expected<UniqueFd, std::error_code> WriteFileAtomically(
    const std::string& path, const std::string& temporary_path, mode_t mode,
    const std::function<std::error_code(int fd)>& write_contents) {
  UniqueFd fd = CreateExclusiveFile(temporary_path, mode);
  if (!fd) return std::unexpected(GetErrnoCode());
  std::error_code error = write_contents(fd.get());
  if (!error && rename(temporary_path.c_str(), path.c_str()) != 0) error = GetErrnoCode();
  if (!error) return fd;
  unlink(temporary_path.c_str());
  return std::unexpected(error);
}

}  // namespace stepscope::inline base
