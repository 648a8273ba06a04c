#include "common/ipc/directory.h"

#include <gtest/gtest.h>

#include "tests/support/temporary_directory.h"

namespace stepscope::ipc {
namespace {

namespace fs = std::filesystem;

TEST(PrepareDirectory, CreatesAPrivateDirectory) {
  const TemporaryDirectory parent;
  ASSERT_FALSE(PrepareDirectory(parent.path() / "new"));
  EXPECT_EQ(fs::status(parent.path() / "new").permissions(), fs::perms::owner_all);
  EXPECT_EQ(PrepareDirectory(parent.WriteFile("file", "")), std::errc::not_a_directory);
}

}  // namespace
}  // namespace stepscope::ipc
