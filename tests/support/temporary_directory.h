#pragma once

#include <filesystem>
#include <fstream>
#include <string>

#include "common/ipc/directory.h"

namespace stepscope {

// Creates a directory, and removes it recursively on destruction.
class TemporaryDirectory {
 public:
  TemporaryDirectory() { std::filesystem::create_directory(path_); }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

  // Returns the file's path.
  std::string WriteFile(const std::string& name, const std::string& text) const {
    std::ofstream(path_ / name, std::ios::binary) << text;
    return path_ / name;
  }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("stepscope-test-" + ipc::GenerateRandomName());
};

}  // namespace stepscope
