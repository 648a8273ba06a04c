#include "common/ipc/trace_file.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "tests/support/temporary_directory.h"

namespace stepscope::ipc {
namespace {

TEST(SpoolWriter, StopsAtMaxBytesAndReportsTruncation) {
  constexpr uint64_t kMaxBytes = 100'000;
  const TemporaryDirectory directory;
  const TraceSlice kernel{TraceSlice::Kind::kKernel, "gemm", 1'800'000'000'000'000'000, 5};
  const TraceChunk chunk{"3", std::vector(1000, kernel), 1};
  {
    SpoolWriter writer(directory.path(), {.max_bytes = kMaxBytes});
    const std::filesystem::path file = *std::filesystem::directory_iterator(directory.path());
    SpoolReader reader(file);
    EXPECT_TRUE(writer.Append(chunk));
    reader.Update();
    EXPECT_EQ(reader.ReadSlices(reader.frames().at(0)).size(), 1000);
    while (writer.Append(chunk)) {
    }
    reader.Update();
    EXPECT_EQ(reader.status().end, TraceEnd::kTooLarge);
    EXPECT_EQ(reader.status().rank, "3");
    EXPECT_NEAR(std::filesystem::file_size(file), kMaxBytes - 2000, 2000);
  }
  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
}

}  // namespace
}  // namespace stepscope::ipc
