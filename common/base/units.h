// Formats measurements for display. std::nullopt, which means not measured, is formatted as "-".
#pragma once

#include <optional>
#include <string>

namespace stepscope::inline base {

std::string FormatSeconds(std::optional<double> seconds);
std::string FormatBytes(std::optional<double> bytes);
std::string FormatCount(std::optional<double> count);
std::string FormatPercent(std::optional<double> fraction);

}  // namespace stepscope::inline base
