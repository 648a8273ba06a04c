#include "config/yaml_node.h"

#include <algorithm>
#include <cctype>
#include <numeric>

#include "common/base/ascii.h"

namespace stepscope::config {
namespace {

size_t ComputeEditDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < to.size(); ++i) {
      const size_t replaced = diagonal + (std::tolower(letter) == std::tolower(to[i]) ? 0 : 1);
      diagonal = std::exchange(row[i + 1], std::min({replaced, row[i] + 1, row[i + 1] + 1}));
    }
  }
  return row.back();
}

std::string SuggestKey(std::string_view word, const std::vector<std::string_view>& known) {
  const auto distance = [&](std::string_view other) { return ComputeEditDistance(word, other); };
  const std::string_view nearest = std::ranges::min(known, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, nearest.size() / 3)) {
    return "did you mean " + QuoteValue(nearest) + "?";
  }
  std::string list;
  for (const std::string_view other : known) list.append(list.empty() ? "" : ", ").append(other);
  return "expected one of: " + list;
}

void RequireKind(const YamlNode& node, YamlNode::Kind kind, const std::string& description) {
  if (node.kind != kind && node.kind != YamlNode::Kind::kNull) {
    node.ThrowError("expected " + description);
  }
}

}  // namespace

void YamlNode::ThrowError(const std::string& problem) const {
  throw ConfigError(location + ": " + (path.empty() ? "" : path + ": ") + problem);
}

const std::string& YamlNode::GetScalar() const {
  RequireKind(*this, Kind::kScalar, "a single value");
  return text;
}

const std::vector<YamlNode>& YamlNode::GetItems() const {
  RequireKind(*this, Kind::kList, "a list such as [a, b]");
  return children;
}

const std::vector<YamlNode>& YamlNode::GetEntries() const {
  RequireKind(*this, Kind::kMap, "lines of the form `key: value`, with a space after the colon");
  return children;
}

void YamlNode::ReadKeys(std::initializer_list<KeyReader> readers) const {
  std::vector<std::string_view> keys;
  for (const KeyReader& reader : readers) keys.push_back(reader.key);
  for (const YamlNode& entry : GetEntries()) {
    readers.begin()[entry.FindChoice("key", entry.key, keys)].read(entry);
  }
}

size_t YamlNode::FindValue(const std::vector<std::string_view>& known) const {
  const auto found = std::ranges::find(known, NormalizeKeyword(GetScalar()), ToLowercase);
  return found != known.end() ? found - known.begin() : FindChoice("value", GetScalar(), known);
}

size_t YamlNode::FindChoice(std::string_view description, std::string_view word,
                            const std::vector<std::string_view>& known) const {
  const auto found = std::ranges::find(known, word);
  if (found == known.end()) {
    ThrowError("unknown " + std::string(description) + " " + QuoteValue(word) + "; " +
               SuggestKey(word, known));
  }
  return found - known.begin();
}

}  // namespace stepscope::config
