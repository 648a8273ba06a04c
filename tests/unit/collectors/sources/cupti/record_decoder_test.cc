#include "collectors/sources/cupti/record_decoder.h"

#include <gmock/gmock.h>

namespace stepscope::cupti {
namespace {

TEST(RecordDecoder, NumbersLaunchesAcrossWraparoundAndMissingTableEntries) {
  NameTable names;
  LaunchTable launches;
  RecordDecoder decoder(names, launches);
  RecordBatch batch;
  launches.Insert(100, {TimePoint(1s), UINT32_MAX});
  launches.Insert(500, {TimePoint(1s), 1});
  for (const uint32_t id : {100, 500, 503}) {
    CUpti_ActivityKernel9 kernel{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
    kernel.correlationId = id;
    decoder.Decode(reinterpret_cast<const CUpti_Activity&>(kernel), batch);
  }
  std::vector<int64_t> relative_numbers;
  for (const GpuRecord& record : batch.records) {
    relative_numbers.push_back(record.launch_number - batch.records.front().launch_number);
  }
  EXPECT_THAT(relative_numbers, testing::ElementsAre(0, 2, 5));
  EXPECT_EQ(decoder.UnwrapLaunchCount(10) - batch.records.front().launch_number, 11);
}

TEST(RecordDecoder, DiscardsKernelsOfConditionalNodes) {
  NameTable names;
  const LaunchTable launches;
  RecordDecoder decoder(names, launches);
  RecordBatch batch;
  CUpti_ActivityKernel9 kernel{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
  kernel.graphId = 1;  // and no correlation ID
  decoder.Decode(reinterpret_cast<const CUpti_Activity&>(kernel), batch);
  EXPECT_TRUE(batch.records.empty());
  EXPECT_EQ(batch.device_launch_count, 1);
  EXPECT_TRUE(decoder.saw_graph());
}

}  // namespace
}  // namespace stepscope::cupti
