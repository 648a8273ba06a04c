#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stepscope::inline base {

// Returns `text` as valid UTF-8 with each control character replaced by '?'. Text longer than
// `width` characters is truncated and ends in an ellipsis.
std::string SanitizeForTerminal(std::string_view text, size_t width = SIZE_MAX);

}  // namespace stepscope::inline base
