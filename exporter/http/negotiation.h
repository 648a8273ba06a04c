// Reads the Accept and Accept-Encoding headers.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace stepscope::http {

// Returns the q-value of the first element of `header` that has all of the lowercase
// `required_tokens` as its name or parameters, or std::nullopt if there is none.
std::optional<double> FindQValue(std::string_view header,
                                 const std::set<std::string>& required_tokens);

bool AcceptsGzip(std::string_view accept_encoding);

}  // namespace stepscope::http
