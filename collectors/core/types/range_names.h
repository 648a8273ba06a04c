// Decides which numbers in the names of ranges are counters, and replaces those with "N".
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace stepscope::inline types {

// Replaces the numbers that the text alone identifies as counters: those after a word such as
// "step" or "epoch", and those of four or more digits after a space.
std::string ReplaceEvidentCounters(std::string_view name);

// Also replaces every other number, except those of up to two digits inside a word: "fusion.12"
// becomes "fusion.N", and "conv2d" is preserved. For names that a compiler generates.
std::string NormalizeNumbers(std::string_view name);

// Detects counters by the count of their distinct values. A family is the set of names that differ
// only in their numbers, and a variant is one of those names. Not thread-safe.
class RangeNameNormalizer {
 public:
  // A number is a counter once it has more distinct values than this in its family.
  static constexpr size_t kMaxValues = 32;
  // The limit for the suffix of a word, as in "layer3".
  static constexpr size_t kMaxSuffixValues = 100;
  // Whenever there are more names than `max_names`, the limit for every number is lowered, down to
  // this value, until they fit.
  static constexpr size_t kMinValueLimit = 2;

  struct Rename {
    std::string from;
    std::string to;
  };

  void set_max_names(size_t max_names) { max_names_ = max_names; }

  // Returns `name` with its counters replaced. If that detects a new counter, it appends the
  // earlier results that contain the counter to `renames`.
  std::string Normalize(std::string_view name, std::vector<Rename>& renames);

 private:
  // The text before, between and after the numbers.
  using Literals = std::vector<std::string>;
  // A variant's numbers, with "N" for each counter.
  using Numbers = std::vector<std::string>;
  struct Family {
    std::set<size_t> counter_indexes;
    std::set<Numbers> variants;
  };

  void DetectCounters(const Literals& literals, Family& family, std::vector<Rename>& renames);
  void MarkCounter(size_t index, const Literals& literals, Family& family,
                   std::vector<Rename>& renames);

  size_t max_names_ = 100;
  size_t value_limit_ = kMaxSuffixValues;
  std::map<Literals, Family> families_;
  size_t variant_count_ = 0;
  // The hashes of the names with no numbers, while `value_limit_` can still be lowered.
  std::unordered_set<size_t> plain_name_hashes_;
};

}  // namespace stepscope::inline types
