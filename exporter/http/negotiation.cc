#include "exporter/http/negotiation.h"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <optional>
#include <set>
#include <sstream>
#include <string>

namespace stepscope::http {

std::optional<double> FindQValue(std::string_view header,
                                 const std::set<std::string>& required_tokens) {
  std::string normalized;
  for (const unsigned char c : header) {
    if (std::isspace(c) == 0 && c != '"') normalized += static_cast<char>(std::tolower(c));
  }
  std::istringstream elements(normalized);
  for (std::string element; std::getline(elements, element, ',');) {
    std::set<std::string> missing = required_tokens;
    double q_value = 1;
    std::istringstream parts(element);
    for (std::string part; std::getline(parts, part, ';');) {
      if (part.starts_with("q=")) q_value = std::strtod(part.c_str() + 2, nullptr);
      missing.erase(part);
    }
    if (missing.empty()) return q_value;
  }
  return std::nullopt;
}

bool AcceptsGzip(std::string_view accept_encoding) {
  const double wildcard_q_value = FindQValue(accept_encoding, {"*"}).value_or(0);
  return FindQValue(accept_encoding, {"gzip"}).value_or(wildcard_q_value) > 0;
}

}  // namespace stepscope::http
