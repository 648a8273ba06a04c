#include "common/base/atomic_file.h"

#include <gtest/gtest.h>

#include "tests/support/temporary_directory.h"

namespace stepscope::inline base {
namespace {

TEST(WriteFileAtomically, ReplacesTheFileOnlyIfTheWriteSucceeds) {
  const TemporaryDirectory directory;
  const std::string path = directory.WriteFile("file", "old");
  const std::string temporary_path = directory.path() / "temporary";
  const auto write_file = [&](std::error_code result) {
    return WriteFileAtomically(path, temporary_path, 0666, [&](int fd) {
      EXPECT_EQ(write(fd, "longer", 6), 6);
      EXPECT_EQ(std::filesystem::file_size(path), 3);
      return result;
    });
  };

  const std::error_code no_space = std::make_error_code(std::errc::no_space_on_device);
  EXPECT_EQ(write_file(no_space).error(), no_space);
  EXPECT_EQ(std::filesystem::file_size(path), 3);
  EXPECT_FALSE(std::filesystem::exists(temporary_path));

  EXPECT_TRUE(write_file({}).has_value());
  EXPECT_EQ(std::filesystem::file_size(path), 6);
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms{0666});
}

}  // namespace
}  // namespace stepscope::inline base
