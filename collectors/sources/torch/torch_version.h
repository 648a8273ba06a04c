#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace stepscope::torch {

// The newest major and minor version against which tests/compatibility/run checks torch_abi.h.
// Mangled names do not cover return types or enumerators, so a later version could differ
// unnoticed.
inline constexpr std::pair kMaxTestedVersion{2, 14};

// Returns torch.__version__, or the empty string if the Python package is not loaded. Takes the
// dynamic linker's lock.
std::string ReadVersion();

// Whether `version` is newer than kMaxTestedVersion. False if it does not start with MAJOR.MINOR.
bool IsUntestedVersion(std::string_view version);

}  // namespace stepscope::torch
