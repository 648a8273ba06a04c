#include "collectors/core/types/range_names.h"

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/ascii.h"

namespace stepscope::inline types {
namespace {

// These bound the memory and time that names such as UUIDs or timestamps can take. A name beyond
// kMaxVariants or kMaxNumbersPerName is passed to NormalizeNumbers.
constexpr size_t kMaxVariants = 4096;
constexpr size_t kMaxVariantsPerFamily = 256;
constexpr size_t kMaxNumbersPerName = 6;

constexpr std::string_view kCounterText = "N";

struct SplitName {
  std::vector<std::string> literals{""};  // one more than `numbers`
  std::vector<std::string> numbers;
};

SplitName SplitAtNumbers(std::string_view name) {
  SplitName split;
  for (size_t i = 0; i < name.size(); ++i) {
    if (IsDigit(name[i]) && (i == 0 || !IsDigit(name[i - 1]))) {
      split.numbers.emplace_back();
      split.literals.emplace_back();
    }
    (IsDigit(name[i]) ? split.numbers : split.literals).back() += name[i];
  }
  return split;
}

std::string JoinName(const std::vector<std::string>& literals,
                     const std::vector<std::string>& numbers) {
  std::string name = literals.front();
  for (size_t i = 0; i < numbers.size(); ++i) name.append(numbers[i]).append(literals[i + 1]);
  return name;
}

// Replaces each number for which `is_counter(text_before, digits, text_after)` is true.
template <typename Predicate>
std::string ReplaceNumbersIf(std::string_view name, Predicate is_counter) {
  std::string result;
  for (size_t start = 0; start < name.size();) {
    size_t end = start;
    while (end < name.size() && IsDigit(name[end])) ++end;
    if (end == start) {
      result += name[start++];
      continue;
    }
    const std::string_view digits = name.substr(start, end - start);
    result += is_counter(name.substr(0, start), digits, name.substr(end)) ? kCounterText : digits;
    start = end;
  }
  return result;
}

bool EndsWithCounterName(std::string_view text) {
  constexpr auto kCounterNames =
      std::to_array<std::string_view>({"step", "iter", "iteration", "batch", "epoch"});
  const std::string lower = ToLowercase(text.substr(0, text.find_last_not_of(" _-#:=./[(") + 1));
  return std::ranges::any_of(kCounterNames, [&](auto word) { return lower.ends_with(word); });
}

// Whether the number at `index` ends a word that starts with a letter, unlike the 12 of "0F12".
bool IsWordSuffix(const std::vector<std::string>& literals, size_t index) {
  const std::string& before = literals[index];
  return !before.empty() && IsLetter(before.back()) &&
         (index == 0 || !std::ranges::all_of(before, IsLetter));
}

}  // namespace

std::string ReplaceEvidentCounters(std::string_view name) {
  return ReplaceNumbersIf(name, [](auto before, auto digits, auto) {
    return EndsWithCounterName(before) || (before.ends_with(' ') && digits.size() >= 4);
  });
}

std::string NormalizeNumbers(std::string_view name) {
  return ReplaceNumbersIf(name, [](auto before, auto digits, auto after) {
    const bool in_word =
        (!before.empty() && IsLetter(before.back())) || (!after.empty() && IsLetter(after.front()));
    return !in_word || digits.size() > 2 || EndsWithCounterName(before);
  });
}

std::string RangeNameNormalizer::Normalize(std::string_view name, std::vector<Rename>& renames) {
  std::string text = ReplaceEvidentCounters(name);
  SplitName split = SplitAtNumbers(text);
  if (split.numbers.size() > kMaxNumbersPerName) return NormalizeNumbers(name);
  const auto replace_counters = [&](const Family& family) {
    for (const size_t index : family.counter_indexes) split.numbers[index] = kCounterText;
  };

  auto family = families_.find(split.literals);
  if (split.numbers.empty()) {
    if (value_limit_ > kMinValueLimit) plain_name_hashes_.insert(std::hash<std::string>()(text));
  } else {
    if (family != families_.end()) {
      replace_counters(family->second);
      if (family->second.variants.contains(split.numbers)) {
        return JoinName(split.literals, split.numbers);
      }
    }
    if (variant_count_ == kMaxVariants) return NormalizeNumbers(name);
    family = families_.try_emplace(split.literals).first;
    family->second.variants.insert(split.numbers);
    ++variant_count_;
    DetectCounters(split.literals, family->second, renames);
  }

  while (value_limit_ > kMinValueLimit && variant_count_ + plain_name_hashes_.size() > max_names_) {
    value_limit_ = std::min(value_limit_, kMaxValues) / 2;
    for (auto& [literals, other] : families_) DetectCounters(literals, other, renames);
  }
  if (split.numbers.empty()) return text;
  replace_counters(family->second);
  return JoinName(split.literals, split.numbers);
}

void RangeNameNormalizer::DetectCounters(const Literals& literals, Family& family,
                                         std::vector<Rename>& renames) {
  while (family.variants.size() > std::min(value_limit_, kMaxValues)) {
    const bool is_family_full = family.variants.size() > kMaxVariantsPerFamily;
    size_t counter_index = 0;
    size_t max_value_count = 0;
    for (size_t index = 0; index + 1 < literals.size(); ++index) {
      std::set<std::string_view> values;
      for (const Numbers& variant : family.variants) values.insert(variant[index]);
      const size_t limit =
          std::min(value_limit_, IsWordSuffix(literals, index) ? kMaxSuffixValues : kMaxValues);
      if ((is_family_full || values.size() > limit) && values.size() > max_value_count) {
        counter_index = index;
        max_value_count = values.size();
      }
    }
    if (max_value_count == 0) return;
    MarkCounter(counter_index, literals, family, renames);
  }
}

void RangeNameNormalizer::MarkCounter(size_t index, const Literals& literals, Family& family,
                                      std::vector<Rename>& renames) {
  family.counter_indexes.insert(index);
  variant_count_ -= family.variants.size();
  for (const Numbers& variant : std::exchange(family.variants, {})) {
    Numbers replaced = variant;
    replaced[index] = kCounterText;
    renames.push_back({JoinName(literals, variant), JoinName(literals, replaced)});
    family.variants.insert(std::move(replaced));
  }
  variant_count_ += family.variants.size();
}

}  // namespace stepscope::inline types
