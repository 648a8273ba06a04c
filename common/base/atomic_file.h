// Creates and replaces files so that a reader never sees partial contents.
#pragma once

#include <sys/types.h>

#include <cerrno>
#include <expected>
#include <functional>
#include <string>
#include <system_error>

#include "common/base/unique_fd.h"

namespace stepscope::inline base {

inline std::error_code GetErrnoCode() { return {errno, std::generic_category()}; }

// Creates `path`, which must not exist, with exactly `mode` regardless of the umask. On failure,
// returns an invalid descriptor and sets errno.
UniqueFd CreateExclusiveFile(const std::string& path, mode_t mode);

// Creates `temporary_path`, passes its descriptor to `write_contents` and renames it to `path`.
// Returns the open descriptor. On failure, removes the temporary file and leaves `path` unchanged.
std::expected<UniqueFd, std::error_code> WriteFileAtomically(
    const std::string& path, const std::string& temporary_path, mode_t mode,
    const std::function<std::error_code(int fd)>& write_contents);

}  // namespace stepscope::inline base
