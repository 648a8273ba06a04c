// Chooses among the labels `3`, `3_2`, `3_3`... for the processes of one job that share a rank.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "common/model/process.h"

namespace stepscope::store {

// Visits each label once, so n processes take O(n log n) time. It is valid for one pass over either
// the processes that have a rank or those that have none, in ascending order of start time.
class LabelAllocator {
 public:
  // Returns the process that has a label, or null.
  using OwnerLookup = std::function<const Process*(const std::string& label)>;

  // Returns the first label that is free or whose owner `process` can replace. An owner can be
  // replaced once it has exited; but two processes that ran concurrently and have both exited are
  // both kept for a final scrape.
  std::string FindLabel(const Process& process, const OwnerLookup& get_owner);

  // Records that `process` has taken the label from the last FindLabel.
  void TakeLabel(const Process& process);

 private:
  void AddOwner(int suffix, const Process& owner);

  int next_suffix_ = 1;
  int found_suffix_ = 0;
  std::map<int, int64_t> end_times_;  // of the exited owners, by suffix
  // The exited owners that ended before the current process started, and the others by end time.
  std::set<int> earlier_suffixes_;
  std::set<std::pair<int64_t, int>> concurrent_suffixes_;
};

}  // namespace stepscope::store
