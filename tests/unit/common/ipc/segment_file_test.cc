#include "common/ipc/segment_file.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "tests/support/temporary_directory.h"

namespace stepscope::ipc {
namespace {

namespace fs = std::filesystem;

Snapshot MakeSnapshot(double steps) { return {.series = {{Metric::kSteps, {}, steps}}}; }

int FindDescriptor(const std::string& path) {
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    if (fs::equivalent(entry, path, ignored)) return std::stoi(entry.path().filename());
  }
  return -1;
}

class SegmentFile : public testing::Test {
 protected:
  std::string GetSegmentPath() const { return fs::directory_iterator(directory_.path())->path(); }

  void OverwriteSegment(size_t offset, const std::string& bytes) const {
    std::fstream(GetSegmentPath()).seekp(static_cast<std::streamoff>(offset)) << bytes;
  }

  TemporaryDirectory directory_;
  SegmentWriter writer_{directory_.path()};
};

TEST_F(SegmentFile, ReadsTheNewestSnapshot) {
  for (int steps = 1; steps <= 5; ++steps) {
    ASSERT_FALSE(writer_.Publish(MakeSnapshot(steps)));
    EXPECT_EQ(ReadSegment(GetSegmentPath()).snapshot, MakeSnapshot(steps));
  }
}

TEST_F(SegmentFile, PartialWriteLeavesThePreviousSnapshotReadable) {
  ASSERT_FALSE(writer_.Publish(MakeSnapshot(1)));
  ASSERT_FALSE(writer_.Publish(MakeSnapshot(2)));
  const auto read_first_slot = [&] {
    std::string bytes(sizeof(FrameHeader) + EncodeSnapshot(MakeSnapshot(1)).size(), '\0');
    std::ifstream(GetSegmentPath()).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    return bytes;
  };
  const std::string before = read_first_slot();
  ASSERT_FALSE(writer_.Publish(MakeSnapshot(3)));
  const std::string after = read_first_slot();
  for (size_t written = 0; written <= after.size(); ++written) {
    const std::string partial = after.substr(0, written) + before.substr(written);
    OverwriteSegment(0, partial);
    EXPECT_EQ(ReadSegment(GetSegmentPath()).snapshot, MakeSnapshot(partial == after ? 3 : 2))
        << written;
  }
}

TEST_F(SegmentFile, WriterIsAliveUntilDestroyedEvenIfItsProcessReadsTheFile) {
  {
    SegmentWriter writer(directory_.path());
    ASSERT_FALSE(writer.Publish(MakeSnapshot(1)));
    EXPECT_TRUE(ReadSegment(GetSegmentPath()).writer_alive);
    EXPECT_TRUE(ReadSegment(GetSegmentPath()).writer_alive);
  }
  EXPECT_FALSE(ReadSegment(GetSegmentPath()).writer_alive);
}

TEST_F(SegmentFile, ExitCounterAddsOnlyTheStepsAfterTheLastSnapshot) {
  const auto get_count_after_exit = [](uint64_t published_count, uint64_t final_count) {
    const TemporaryDirectory directory;
    const pid_t child = fork();
    if (child == 0) {
      ExitCounter counter;
      SegmentWriter writer(directory.path(), &counter);
      counter.SetCount(published_count);
      if (writer.Publish(MakeSnapshot(static_cast<double>(published_count)))) _exit(1);
      counter.SetCount(final_count);
      raise(SIGKILL);
    }
    waitpid(child, nullptr, 0);
    return ReadSegment(fs::directory_iterator(directory.path())->path())
        .snapshot.series.at(0)
        .value;
  };
  EXPECT_EQ(get_count_after_exit(7, 7), 7);
  EXPECT_EQ(get_count_after_exit(kExitCounterWords - 1, kExitCounterWords + 5),
            kExitCounterWords + 5);
  EXPECT_EQ(get_count_after_exit(100, 3), 100);  // the count was reset
}

TEST_F(SegmentFile, RecreatesADeletedDirectory) {
  ASSERT_FALSE(writer_.Publish(MakeSnapshot(1)));
  fs::remove_all(directory_.path());
  ASSERT_FALSE(writer_.Publish(MakeSnapshot(2)));
  EXPECT_EQ(ReadSegment(GetSegmentPath()).snapshot, MakeSnapshot(2));
}

TEST_F(SegmentFile, DoesNotWriteToAReusedDescriptor) {
  ASSERT_FALSE(writer_.Publish(MakeSnapshot(1)));
  const int segment_fd = FindDescriptor(GetSegmentPath());
  ASSERT_GE(segment_fd, 0);
  const TemporaryDirectory job_directory;
  const std::string checkpoint = job_directory.WriteFile("checkpoint", "weights");
  const UniqueFd reused_fd(dup2(UniqueFd(open(checkpoint.c_str(), O_RDWR)).get(), segment_fd));
  ASSERT_FALSE(writer_.Publish(MakeSnapshot(2)));
  EXPECT_EQ(fs::file_size(checkpoint), 7);
  EXPECT_EQ(ReadSegment(GetSegmentPath()).snapshot, MakeSnapshot(2));
}

TEST_F(SegmentFile, FileSizeLimitIsAnErrorAndNotASignal) {
  const auto publish_under_limit = [&] {
    const rlimit limit{4096, 4096};
    setrlimit(RLIMIT_FSIZE, &limit);
    ASSERT_FALSE(writer_.Publish(MakeSnapshot(1)));
    _exit(writer_.Publish(MakeSnapshot(2)).value());
  };
  EXPECT_EXIT(publish_under_limit(), testing::ExitedWithCode(EFBIG), "");
}

TEST_F(SegmentFile, DistinguishesVersionMismatchFromCorruption) {
  ASSERT_FALSE(writer_.Publish(MakeSnapshot(1)));
  OverwriteSegment(sizeof(FrameHeader), "damage");
  EXPECT_EQ(ReadSegment(GetSegmentPath()).status, ReadStatus::kCorrupt);
  OverwriteSegment(offsetof(FrameHeader, version), "\x7f");
  EXPECT_EQ(ReadSegment(GetSegmentPath()).status, ReadStatus::kOtherVersion);
}

}  // namespace
}  // namespace stepscope::ipc
