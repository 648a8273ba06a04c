#include "exporter/cli/setup_diagnostics.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <format>
#include <fstream>

#include "common/ipc/directory.h"
#include "exporter/cli/library_path.h"

namespace stepscope::cli {
namespace {

namespace fs = std::filesystem;
using enum analysis::Diagnostic::Severity;

constexpr uintmax_t kMinFreeBytes = 1 << 20;

fs::path GetProcPath(std::optional<pid_t> pid) {
  return "/proc/" + (pid ? std::to_string(*pid) : "self");
}

analysis::Diagnostic CheckInjectionEnvVar(std::optional<pid_t> pid, const std::string& name,
                                          bool required) {
  const fs::path library = ReadProcessEnv(pid, name);
  const analysis::Diagnostic::Severity failure_severity = required ? kProblem : kNote;
  if (library.empty() && !pid) {
    return {kNote, name + " is not set in this shell, so start jobs with `stepscope run --`."};
  }
  if (library.empty()) {
    return {failure_severity,
            std::format(
                "Process {} started without {}. Restart the job under `stepscope run "
                "--`, or set it to the library's path. ssh and sudo drop environment variables.",
                *pid, name)};
  }
  if (library.filename() != kLibraryName) {
    return {failure_severity,
            std::format("{} names another tool, {}, and only one library can be injected. Run the "
                        "job without that tool.",
                        name, library.string())};
  }
  // Resolves the path as the process does, which may be inside a container.
  const fs::path resolved_path =
      GetProcPath(pid) / (library.is_absolute() ? "root" : "cwd") / library.relative_path();
  if (library.has_parent_path() && access(resolved_path.c_str(), R_OK) != 0) {
    return {kProblem, std::format("{} names {}: {}. `stepscope install-library DIR` makes a copy.",
                                  name, library.string(), std::strerror(errno))};
  }
  return {kOk, name + " names the library."};
}

}  // namespace

std::string ReadProcessEnv(std::optional<pid_t> pid, const std::string& name) {
  const fs::path path = GetProcPath(pid) / "environ";
  std::ifstream environment(path);
  if (!environment) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  }
  for (std::string entry; std::getline(environment, entry, '\0');) {
    if (entry.starts_with(name + "=")) return entry.substr(name.size() + 1);
  }
  return "";
}

void CheckInjection(std::optional<pid_t> pid, analysis::Diagnostics& diagnostics) {
  try {
    diagnostics.push_back({kOk, "The library is " + FindLibrary().string() + "."});
  } catch (const std::runtime_error& error) {
    diagnostics.push_back({kProblem, error.what() + std::string(". Install stepscope again.")});
  }
  diagnostics.push_back(CheckInjectionEnvVar(pid, kCudaInjectionEnvVar, true));
  diagnostics.push_back(CheckInjectionEnvVar(pid, kNvtxInjectionEnvVar, false));
}

void CheckDirectory(const std::string& directory, analysis::Diagnostics& diagnostics) {
  const auto add_problem = [&](const std::string& text) {
    diagnostics.push_back({kProblem, "The directory " + directory + " " + text});
  };
  std::error_code error;
  if (directory == ipc::GetDefaultDirectory() &&
      !fs::exists(fs::symlink_status(directory, error))) {
    return;
  }
  if (directory == ipc::GetDefaultDirectory() && !ipc::IsPrivateDirectory(directory)) {
    return add_problem(
        "is not private to this user, so it is rejected. Remove it, or set STEPSCOPE_DIR.");
  }
  if (access((directory + "/").c_str(), R_OK | W_OK | X_OK) != 0) {
    return add_problem(
        std::format("can't be used: {}. The job and the exporter need one directory that "
                    "both can write to.",
                    std::strerror(errno)));
  }
  if (fs::space(directory, error).available < kMinFreeBytes) {
    return add_problem(
        "is on a full volume. Free some space, or set STEPSCOPE_DIR to another volume.");
  }
  diagnostics.push_back({kOk, "The directory " + directory + " can be read and written."});
}

void CheckDriver(analysis::Diagnostics& diagnostics) {
  const auto add_missing_driver = [&](const std::string& cause) {
    diagnostics.push_back(
        {kNote, "NVIDIA's driver (libcuda.so.1) is " + cause +
                    ". It is what loads the library, so a job with no GPU must call "
                    "stepscope_start()."});
  };
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) return add_missing_driver("not here");
  const auto get_version = reinterpret_cast<int (*)(int*)>(dlsym(driver, "cuDriverGetVersion"));
  int version = 0;
  if (get_version == nullptr || get_version(&version) != 0) {
    return add_missing_driver("only a stub here");
  }
  diagnostics.push_back({kOk, "NVIDIA's driver is installed."});
}

}  // namespace stepscope::cli
