#include "config/config_reloader.h"

#include <gtest/gtest.h>

#include "tests/support/temporary_directory.h"

namespace stepscope::config {
namespace {

class ConfigReloaderTest : public testing::Test {
 protected:
  void SaveAndPoll(const std::string& yaml, int poll_count) {
    directory_.WriteFile("s.yaml", yaml);
    while (poll_count-- > 0) settings_.PollFile();
  }
  const CollectorConfig& GetCollectorConfig() const { return settings_.current().collector; }

  TemporaryDirectory directory_;
  ConfigReloader settings_{directory_.WriteFile("s.yaml", "max_op_series: 7"),
                           {.training_job = "flag"}};
};

TEST_F(ConfigReloaderTest, IgnoresAPartiallyWrittenFile) {
  SaveAndPoll("max_op_series: 1", 1);
  SaveAndPoll("max_op_series: 150", 1);
  EXPECT_EQ(GetCollectorConfig().max_op_series, 7);
  settings_.PollFile();
  EXPECT_EQ(GetCollectorConfig().max_op_series, 150);
}

TEST_F(ConfigReloaderTest, FlagsTakePrecedenceAfterAReload) {
  SaveAndPoll("training_job: file\nmax_op_series: 8", 2);
  EXPECT_EQ(GetCollectorConfig(), (CollectorConfig{.max_op_series = 8, .training_job = "flag"}));
}

TEST_F(ConfigReloaderTest, KeepsTheSettingsWhileTheFileIsMissing) {
  std::filesystem::remove(directory_.path() / "s.yaml");
  settings_.PollFile();
  settings_.PollFile();
  EXPECT_FALSE(settings_.last_reload_successful());
  EXPECT_EQ(GetCollectorConfig().max_op_series, 7);
  SaveAndPoll("max_op_series: 7", 2);
  EXPECT_TRUE(settings_.last_reload_successful());
}

}  // namespace
}  // namespace stepscope::config
