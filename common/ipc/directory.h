// The directory that a job's processes and their exporter share.
#pragma once

#include <string>
#include <system_error>

namespace stepscope::ipc {

inline constexpr const char* kDirectoryEnvVar = "STEPSCOPE_DIR";
inline constexpr const char* kRunIdEnvVar = "STEPSCOPE_RUN_ID";
// Exporters of every version remove stale files with this suffix, so it must not change.
inline constexpr const char* kTemporaryFileSuffix = ".draft";

// Returns /dev/shm/stepscope-<uid>, which applies if neither --dir nor STEPSCOPE_DIR is set.
std::string GetDefaultDirectory();

// Returns whether `path` is a directory (not a symlink) that only this user can access.
bool IsPrivateDirectory(const std::string& path);

// Creates `path` with mode 0700 if it is missing. Any user can create the default directory's path,
// so that directory is rejected unless it is private.
std::error_code PrepareDirectory(const std::string& path);

// Returns Snapshot::run_id for this process: the ID that `stepscope run` has set, or else one that
// identifies the torchrun agent, or else "". It reads the environment.
std::string GetRunId();

// Returns a random decimal file name, which unlike a PID is unique across containers.
std::string GenerateRandomName();

// Returns a new path in `directory` for a temporary file that WriteFileAtomically will rename.
std::string MakeTemporaryPath(const std::string& directory);

}  // namespace stepscope::ipc
