// A node of a YAML file. It carries its source location, so that every error can name it.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/values.h"

namespace stepscope::config {

struct YamlNode {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };
  struct KeyReader {
    std::string_view key;
    std::function<void(const YamlNode&)> read;
  };

  // Throws a ConfigError of the form "FILE:LINE: KEY: problem". The other methods report errors
  // through it.
  [[noreturn]] void ThrowError(const std::string& problem) const;

  bool IsNull() const { return kind == Kind::kNull; }
  // A null node is treated as an empty scalar, list or map.
  const std::string& GetScalar() const;
  const std::vector<YamlNode>& GetItems() const;
  const std::vector<YamlNode>& GetEntries() const;

  // Passes each entry of a map to the reader for its key. An unknown key is an error.
  void ReadKeys(std::initializer_list<KeyReader> readers) const;

  // Returns the index of `word` in `known`. If it is absent, throws and suggests the closest match.
  size_t FindChoice(std::string_view description, std::string_view word,
                    const std::vector<std::string_view>& known) const;

  // Returns the index of the scalar in `known`, ignoring case and surrounding whitespace.
  size_t FindValue(const std::vector<std::string_view>& known) const;

  template <typename T>
  T ParseChoice(std::initializer_list<std::pair<std::string_view, T>> choices) const {
    std::vector<std::string_view> names;
    for (const auto& choice : choices) names.push_back(choice.first);
    return choices.begin()[FindValue(names)].second;
  }

  // Applies a parser from values.h to the scalar.
  template <typename Parser, typename... Limits>
  auto ParseScalar(Parser parse, Limits... limits) const {
    const std::string& value = GetScalar();
    try {
      return parse(value, limits...);
    } catch (const ConfigError& error) {
      ThrowError(error.what());
    }
  }

  Kind kind = Kind::kNull;
  std::string location;  // FILE:LINE
  std::string path;      // the keys from the root, joined by dots
  std::string key;       // the last key of `path`, for an entry of a map
  std::string text;
  std::vector<YamlNode> children;
};

}  // namespace stepscope::config
