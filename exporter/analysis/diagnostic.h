#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stepscope::analysis {

struct Diagnostic {
  enum class Severity : uint8_t { kOk, kNote, kProblem };
  Severity severity{};
  std::string text;  // the observation and, unless it is kOk, the remedy
};

using Diagnostics = std::vector<Diagnostic>;

}  // namespace stepscope::analysis
