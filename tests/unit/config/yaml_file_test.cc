#include "config/yaml_file.h"

#include <gmock/gmock.h>

#include "tests/support/temporary_directory.h"

namespace stepscope::config {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(ReadSmallFile, ErrorNamesTheCause) {
  const TemporaryDirectory directory;
  const std::pair<std::string, const char*> cases[] = {
      {directory.path() / "missing", "No such file"},
      {directory.path(), "Is a directory"},
      {directory.WriteFile("large", std::string(kMaxConfigBytes + 1, '#')), "larger than 256 KiB"},
  };
  for (const auto& test_case : cases) {
    EXPECT_THAT([&] { ReadSmallFile(test_case.first); },
                ThrowsMessage<ConfigError>(HasSubstr(test_case.second)));
  }
}

}  // namespace
}  // namespace stepscope::config
