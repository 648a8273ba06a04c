#pragma once

#include <filesystem>

namespace stepscope::cli {

inline constexpr const char* kLibraryName = "libstepscope.so";
// Each names a single library, which CUDA or NVTX loads into the job.
inline constexpr const char* kCudaInjectionEnvVar = "CUDA_INJECTION64_PATH";
inline constexpr const char* kNvtxInjectionEnvVar = "NVTX_INJECTION64_PATH";

// Returns the library that was built or installed with this program: ../lib/libstepscope.so, or the
// one in the Python package from the same wheel. Throws std::runtime_error if it is missing.
std::filesystem::path FindLibrary();

}  // namespace stepscope::cli
