#include "collectors/core/attribution/interval_union.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace stepscope::attribution {

namespace {

struct BusyInterval {
  TimePoint start;
  TimePoint end;
  uint8_t device;
  GpuState state;
};

GpuState GetGpuState(const GpuRecord& record) {
  if (record.type != GpuRecord::Type::kKernel) return GpuState::kExposedMemcpy;
  return record.category == Category::kCollective ? GpuState::kExposedCommunication
                                                  : GpuState::kCompute;
}

}  // namespace

BusyByDevice IntervalUnion::MeasureBusyTime(std::span<const GpuRecord> records,
                                            TimePoint previous_work_end) {
  std::vector<BusyInterval> intervals;
  intervals.reserve(records.size());
  for (const GpuRecord& record : records) {
    const GpuState state = GetGpuState(record);
    const TimePoint min_start =
        state == GpuState::kCompute ? TimePoint{} : std::min(previous_work_end, record.end);
    intervals.push_back({std::max(record.start, min_start), record.end, record.device, state});
  }
  if (!std::ranges::is_sorted(intervals, {}, &BusyInterval::start)) {
    std::ranges::sort(intervals, {}, &BusyInterval::start);
  }

  // Three nested unions, each of one state and the states that precede it.
  BusyByDevice busy;
  for (const BusyInterval& interval : intervals) {
    auto& covered = covered_until_[interval.device];
    BusySeconds& unions = busy[interval.device];
    for (size_t level = ToIndex(interval.state); level < covered.size(); ++level) {
      if (interval.end <= covered[level]) continue;
      unions[level] += ToSeconds(interval.end - std::max(interval.start, covered[level]));
      covered[level] = interval.end;
    }
  }
  for (auto& [device, unions] : busy) {
    std::adjacent_difference(unions.begin(), unions.end(), unions.begin());
  }
  return busy;
}

}  // namespace stepscope::attribution
