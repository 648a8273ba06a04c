#include "exporter/store/directory_reader.h"

#include <gtest/gtest.h>

#include "common/ipc/segment_file.h"
#include "tests/support/temporary_directory.h"

namespace stepscope::store {
namespace {

using std::chrono_literals::operator""h;

size_t GetSkippedCount(const DirectorySnapshot& contents, SkipReason reason) {
  return contents.skipped.at(static_cast<size_t>(reason));
}

TEST(DirectoryReader, CountsSegmentsOverTheLimit) {
  const TemporaryDirectory directory;
  for (size_t rank = 0; rank < kMaxSegments + 3; ++rank) {
    ASSERT_FALSE(ipc::SegmentWriter(directory.path()).Publish({.rank = std::to_string(rank)}));
  }
  EXPECT_EQ(
      GetSkippedCount(DirectoryReader(directory.path()).ReadSnapshot(1h), SkipReason::kOverLimit),
      3);
}

TEST(DirectoryReader, CorruptFilesCountTowardsTheByteLimit) {
  const TemporaryDirectory directory;
  const ipc::FrameHeader header{ipc::kFrameMagic, ipc::kFrameVersion, ipc::kMaxPayloadBytes};
  for (size_t i = 0; i < 2 * kMaxDirectoryBytes / ipc::kSlotBytes; ++i) {
    directory.WriteFile(std::to_string(i) + ".segment",
                        {reinterpret_cast<const char*>(&header), sizeof header});
  }
  const DirectorySnapshot contents = DirectoryReader(directory.path()).ReadSnapshot(1h);
  EXPECT_EQ(GetSkippedCount(contents, SkipReason::kCorrupt), 65);
  EXPECT_EQ(GetSkippedCount(contents, SkipReason::kOverLimit), 63);
}

TEST(DirectoryReader, EstimatedScrapeSizeCountsTowardsTheByteLimit) {
  const TemporaryDirectory directory;
  Snapshot snapshot{std::string(kMaxLabelBytes, 'j'), std::string(kMaxLabelBytes, 'r')};
  for (size_t i = 0; i < kMaxSeriesPerSnapshot; ++i) {
    snapshot.series.push_back({Metric::kRangeDuration, {std::to_string(i)}});
  }
  for (int i = 0; i < 10; ++i) ASSERT_FALSE(ipc::SegmentWriter(directory.path()).Publish(snapshot));
  // Each is about 80 MiB of text.
  EXPECT_EQ(
      GetSkippedCount(DirectoryReader(directory.path()).ReadSnapshot(1h), SkipReason::kOverLimit),
      6);
}

TEST(DirectoryReader, RemovesOnlyStaleGeneratedTemporaryFiles) {
  namespace fs = std::filesystem;
  const TemporaryDirectory directory;
  const std::string fresh = directory.WriteFile("1.draft", "");
  const std::string stale = directory.WriteFile("2.draft", "");
  const std::string user_file = directory.WriteFile("thesis.draft", "");
  for (const std::string& path : {stale, user_file}) {
    fs::last_write_time(path, fs::last_write_time(path) - 1h);
  }
  DirectoryReader(directory.path()).RemoveStaleFiles();
  EXPECT_TRUE(fs::exists(fresh));
  EXPECT_FALSE(fs::exists(stale));
  EXPECT_TRUE(fs::exists(user_file));
}

}  // namespace
}  // namespace stepscope::store
