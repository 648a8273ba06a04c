// Reads a directory of segments. All of its contents are untrusted.
#pragma once

#include <chrono>
#include <set>
#include <string>
#include <string_view>

#include "common/model/process.h"
#include "exporter/store/rank_label_registry.h"

namespace stepscope::store {

inline constexpr size_t kMaxSegments = 4096;
// Reading stops when the bytes read (valid or not) plus the estimated decoded and served bytes
// reach this limit.
inline constexpr size_t kMaxDirectoryBytes = size_t{256} << 20;

// Returns a bounded number of file names that end in `suffix`; none if `directory` is missing.
std::set<std::string> ListFilesWithSuffix(std::string_view suffix, const std::string& directory);

// Rank labels are stable for the lifetime of one reader, and across readers once saved. Not
// thread-safe.
class DirectoryReader {
 public:
  explicit DirectoryReader(std::string directory) : directory_(std::move(directory)) {}

  // Does not modify the directory. A missing directory is treated as empty.
  DirectorySnapshot ReadSnapshot(std::chrono::milliseconds keep_ended,
                                 const ScrapeProgress& progress = {});

  // Saves the rank labels and histories that ReadSnapshot has assigned. Call it before
  // RemoveStaleFiles, which deletes the segments that those histories summarize.
  void SaveRankStates();

  // Deletes the segments that ReadSnapshot has evicted, stale temporary files, and the spools of a
  // killed `stepscope trace`.
  void RemoveStaleFiles() const;

 private:
  std::string directory_;
  RankLabelRegistry rank_labels_;
};

}  // namespace stepscope::store
