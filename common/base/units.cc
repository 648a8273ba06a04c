#include "common/base/units.h"

#include <cmath>
#include <format>
#include <initializer_list>

namespace stepscope::inline base {
namespace {

// Formats three significant digits in the first of `units` in which `value` is below 1,000. Each
// unit is 1,000 times the previous one.
std::string FormatScaled(double value, std::initializer_list<const char*> units) {
  const char* const* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= 1000;
  const int decimals = std::abs(value) < 9.995 ? 2 : (std::abs(value) < 99.95 ? 1 : 0);
  return std::format("{:.{}f} {}", value, decimals, *unit);
}

}  // namespace

std::string FormatSeconds(std::optional<double> seconds) {
  if (!seconds) return "-";
  return *seconds == 0 ? "0" : FormatScaled(*seconds * 1e6, {"us", "ms", "s"});
}

std::string FormatBytes(std::optional<double> bytes) {
  if (!bytes) return "-";
  return *bytes < 999.5 ? FormatCount(bytes) + " B"
                        : FormatScaled(*bytes / 1000, {"kB", "MB", "GB", "TB"});
}

std::string FormatCount(std::optional<double> count) {
  return count ? std::format("{:.0f}", *count) : "-";
}

std::string FormatPercent(std::optional<double> fraction) {
  return fraction ? std::format("{:.1f}%", *fraction * 100) : "-";
}

}  // namespace stepscope::inline base
