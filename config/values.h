// Parsers for setting values from a file, a flag or an environment variable. Those for numbers and
// keywords ignore surrounding whitespace.
#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common/base/leveled_log.h"

namespace stepscope::config {

// An error with a user-facing message. Every parser in this file throws it for invalid input.
struct ConfigError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Returns `text` in lowercase, without surrounding whitespace.
std::string NormalizeKeyword(std::string_view text);

// `0.5%` or `0.005`, above 0 and up to 100%. A bare number above 0.1 is rejected as ambiguous.
double ParseFraction(std::string_view text);
// `5s`, `5000ms` or `1h30m`; also ns, us, d, w and y. A bare number is in seconds.
double ParseSeconds(std::string_view text);
// Accepts the same syntax as ParseSeconds, up to one year.
std::chrono::milliseconds ParseDuration(std::string_view text);
// `4096` or `4KiB`; also MiB, GiB, kB, MB and GB.
double ParseBytes(std::string_view text);
uint32_t ParseCount(std::string_view text, uint32_t min_value, uint32_t max_value);
// true, yes or on; false, no or off.
bool ParseBool(std::string_view text);
// debug, info, warn, warning or error.
LogLevel ParseLogLevel(std::string_view text);
// Accepts UTF-8 text of at most kMaxLabelBytes.
std::string ParseLabelValue(std::string_view text);

// Returns `text` quoted, truncated and on one line, for an error message.
std::string QuoteValue(std::string_view text);

}  // namespace stepscope::config
