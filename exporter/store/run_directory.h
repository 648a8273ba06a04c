// The segment directory of one `stepscope run`, which holds an exclusive lock on it.
#pragma once

#include <string>
#include <vector>

#include "common/base/unique_fd.h"

namespace stepscope::store {

class RunDirectory {
 public:
  // Uses `requested_path`. If that is empty or locked by another run, creates a private directory
  // that the destructor removes, and removes those that killed runs have left behind.
  explicit RunDirectory(const std::string& requested_path);
  RunDirectory(const RunDirectory&) = delete;
  RunDirectory& operator=(const RunDirectory&) = delete;
  ~RunDirectory();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  UniqueFd lock_;
  bool temporary_ = false;
};

// Returns this user's private run directories whose run or job is still alive.
std::vector<std::string> ListActiveRunDirectories();

}  // namespace stepscope::store
