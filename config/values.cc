#include "config/values.h"

#include <utf8cpp/utf8/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <initializer_list>
#include <optional>

#include "common/base/ascii.h"
#include "common/model/snapshot.h"

namespace stepscope::config {
namespace {

// The scale is a ratio, because dividing rounds `70ms` to the same double as `0.07`, whereas
// multiplying does not.
struct Unit {
  std::string_view suffix;
  double numerator = 1;
  double denominator = 1;
};

[[noreturn]] void ThrowUnexpectedValue(const std::string& expected, std::string_view text) {
  throw ConfigError("expected " + expected + ", not " + QuoteValue(text));
}

// Removes a non-negative number and its unit from the start of `text`, and returns their product.
// Returns std::nullopt if either is invalid.
std::optional<double> ConsumeQuantity(std::string_view& text, std::initializer_list<Unit> units) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  const std::string_view suffix = text.substr(0, text.find_first_of("0123456789"));
  text.remove_prefix(suffix.size());
  const Unit* const unit = std::ranges::find(units, TrimWhitespace(suffix), &Unit::suffix);
  if (error != std::errc() || unit == units.end()) return std::nullopt;
  const double value = number * unit->numerator / unit->denominator;
  return std::isfinite(value) && value >= 0 ? std::optional(value) : std::nullopt;
}

double ParseQuantity(std::string_view text, std::initializer_list<Unit> units,
                     const std::string& expected) {
  std::string_view remainder = TrimWhitespace(text);
  const std::optional<double> value = ConsumeQuantity(remainder, units);
  if (!value || !remainder.empty()) ThrowUnexpectedValue(expected, text);
  return *value;
}

}  // namespace

std::string NormalizeKeyword(std::string_view text) { return ToLowercase(TrimWhitespace(text)); }

double ParseFraction(std::string_view text) {
  constexpr double kMaxBareFraction = 0.1;
  const std::string expected = "a fraction above 0 and up to 100%, such as 0.5% or 0.005";
  const double fraction = ParseQuantity(text, {{""}, {"%", 1, 100}}, expected);
  if (fraction == 0 || fraction > 1) ThrowUnexpectedValue(expected, text);
  if (fraction > kMaxBareFraction && !text.contains('%')) {
    throw ConfigError(std::format("{} is ambiguous; add a % sign, as in {:g}% or {:g}%",
                                  QuoteValue(text), fraction, fraction * 100));
  }
  return fraction;
}

double ParseSeconds(std::string_view text) {
  constexpr double kDay = 24 * 3600;
  const std::string expected =
      "a time such as 5s, 5000ms or 1h30m (units: ns, us, ms, s, m, h, d, w, y)";
  std::string_view remainder = TrimWhitespace(text);
  if (remainder.find_first_not_of("0123456789.eE+-") == std::string_view::npos) {
    return ParseQuantity(text, {{""}}, expected);
  }
  // Every term needs a unit, because `1h30` could mean minutes or seconds.
  double seconds = 0;
  while (!remainder.empty()) {
    const std::optional<double> term = ConsumeQuantity(remainder, {{"ns", 1, 1e9},
                                                                   {"us", 1, 1e6},
                                                                   {"\u00b5s", 1, 1e6},
                                                                   {"\u03bcs", 1, 1e6},
                                                                   {"ms", 1, 1e3},
                                                                   {"s"},
                                                                   {"m", 60},
                                                                   {"h", 3600},
                                                                   {"d", kDay},
                                                                   {"w", 7 * kDay},
                                                                   {"y", 365 * kDay}});
    if (!term) ThrowUnexpectedValue(expected, text);
    seconds += *term;
  }
  return seconds;
}

std::chrono::milliseconds ParseDuration(std::string_view text) {
  const std::chrono::duration<double> time(ParseSeconds(text));
  if (time > std::chrono::years(1)) ThrowUnexpectedValue("a time of at most a year", text);
  return std::chrono::round<std::chrono::milliseconds>(time);
}

double ParseBytes(std::string_view text) {
  return ParseQuantity(text,
                       {{""},
                        {"B"},
                        {"kB", 1e3},
                        {"MB", 1e6},
                        {"GB", 1e9},
                        {"KiB", 0x1p10},
                        {"MiB", 0x1p20},
                        {"GiB", 0x1p30},
                        {"Ki", 0x1p10},
                        {"Mi", 0x1p20},
                        {"Gi", 0x1p30}},
                       "a size such as 4096 or 4KiB (units: B, kB, MB, GB, KiB, MiB, GiB)");
}

uint32_t ParseCount(std::string_view text, uint32_t min_value, uint32_t max_value) {
  const std::string expected =
      "an integer from " + std::to_string(min_value) + " to " + std::to_string(max_value);
  const double count = ParseQuantity(text, {{""}}, expected);
  if (count != std::floor(count) || count < min_value || count > max_value) {
    ThrowUnexpectedValue(expected, text);
  }
  return static_cast<uint32_t>(count);
}

bool ParseBool(std::string_view text) {
  const std::string keyword = NormalizeKeyword(text);
  if (keyword == "true" || keyword == "yes" || keyword == "on") return true;
  if (keyword == "false" || keyword == "no" || keyword == "off") return false;
  ThrowUnexpectedValue("true or false", text);
}

LogLevel ParseLogLevel(std::string_view text) {
  const std::string keyword = NormalizeKeyword(text);
  if (keyword == "debug") return LogLevel::kDebug;
  if (keyword == "info") return LogLevel::kInfo;
  if (keyword == "warn" || keyword == "warning") return LogLevel::kWarn;
  if (keyword == "error") return LogLevel::kError;
  ThrowUnexpectedValue("debug, info, warn or error", text);
}

std::string ParseLabelValue(std::string_view text) {
  if (!utf8::is_valid(text.begin(), text.end())) throw ConfigError("the text is not UTF-8");
  if (text.size() > kMaxLabelBytes) {
    ThrowUnexpectedValue("at most " + std::to_string(kMaxLabelBytes) + " bytes", text);
  }
  return std::string(text);
}

std::string QuoteValue(std::string_view text) {
  constexpr size_t kMaxQuotedBytes = 60;
  std::string truncated(text.substr(0, kMaxQuotedBytes));
  truncated.erase(utf8::find_invalid(truncated.begin(), truncated.end()), truncated.end());
  std::ranges::replace_if(truncated, [](unsigned char c) { return c < ' '; }, '?');
  return '"' + truncated + (truncated.size() < text.size() ? "...\"" : "\"");
}

}  // namespace stepscope::config
