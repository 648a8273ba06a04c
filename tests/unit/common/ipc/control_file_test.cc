#include "common/ipc/control_file.h"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/temporary_directory.h"

namespace stepscope::ipc {
namespace {

TEST(CollectorConfigCodec, RoundTrips) {
  const CollectorConfig config{0.5,   Collection::kHost,   Detail::kKernel, 7, false, false, false,
                               "job", {"a", "b", "c", "d"}};
  EXPECT_EQ(DecodeCollectorConfig(EncodeCollectorConfig(config)), config);
}

TEST(CollectorConfigCodec, RejectsValuesOutOfRange) {
  EXPECT_FALSE(DecodeCollectorConfig(EncodeCollectorConfig({.overhead_budget = 0})));
  EXPECT_FALSE(DecodeCollectorConfig(EncodeCollectorConfig({.overhead_budget = NAN})));
  EXPECT_FALSE(DecodeCollectorConfig(EncodeCollectorConfig({.collection = Collection(9)})));
  EXPECT_FALSE(DecodeCollectorConfig(EncodeCollectorConfig({.max_op_series = kMaxOpSeries + 1})));
  EXPECT_FALSE(DecodeCollectorConfig("\xff"));
}

TEST(ControlFile, IsReplacedAtomicallyAndIgnoredIfCorrupt) {
  const TemporaryDirectory directory;
  EXPECT_FALSE(ReadControlFile(directory.path()));
  for (const CollectorConfig& config :
       {CollectorConfig{.training_job = "a long name"}, CollectorConfig{.torch = false}}) {
    ASSERT_FALSE(WriteControlFile(directory.path(), config));
    EXPECT_EQ(ReadControlFile(directory.path()), config);
  }
  directory.WriteFile("control", "overhead_budget: 100%");
  EXPECT_FALSE(ReadControlFile(directory.path()));
}

TEST(ControlFilePoller, ReadsOnlyAReplacedFile) {
  const TemporaryDirectory directory;
  ControlFilePoller poller;
  EXPECT_FALSE(poller.ReadIfChanged(directory.path()));
  for (const double budget : {0.25, 0.5}) {
    const CollectorConfig config{.overhead_budget = budget};
    ASSERT_FALSE(WriteControlFile(directory.path(), config));
    EXPECT_EQ(poller.ReadIfChanged(directory.path()), config);
    EXPECT_FALSE(poller.ReadIfChanged(directory.path()));
  }
}

}  // namespace
}  // namespace stepscope::ipc
