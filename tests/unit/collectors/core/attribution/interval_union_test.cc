#include "collectors/core/attribution/interval_union.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace stepscope::attribution {
namespace {

TEST(IntervalUnion, MatchesBruteForceCount) {
  std::mt19937 rng(1);
  for (int iteration = 0; iteration < 200; ++iteration) {
    GpuRecords records(12);
    std::vector<uint8_t> states(130, ToIndex(GpuState::kIdle));
    for (GpuRecord& record : records) {
      const uint8_t state = rng() % 3;
      record.start = FromNanoseconds(1 + rng() % 100);
      record.end = record.start + Duration(rng() % 25);
      if (state == ToIndex(GpuState::kExposedCommunication))
        record.category = Category::kCollective;
      if (state == ToIndex(GpuState::kExposedMemcpy)) record.type = GpuRecord::Type::kCopy;
      for (auto time = ToNanoseconds(record.start); time < ToNanoseconds(record.end); ++time) {
        states[time] = std::min(states[time], state);
      }
    }
    const BusySeconds busy = IntervalUnion().MeasureBusyTime(records, {})[0];
    for (size_t state = 0; state < busy.size(); ++state) {
      EXPECT_NEAR(busy[state] * std::nano::den, std::ranges::count(states, state), 1e-6);
    }
  }
}

}  // namespace
}  // namespace stepscope::attribution
