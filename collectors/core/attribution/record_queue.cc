#include "collectors/core/attribution/record_queue.h"

#include <algorithm>
#include <utility>

namespace stepscope::attribution {
namespace {

bool IsSameGraphLaunch(const GpuRecord& a, const GpuRecord& b) {
  return a.graph != 0 && a.graph == b.graph && a.launch_id == b.launch_id;
}

}  // namespace

uint64_t RecordQueue::Add(const GpuRecords& records, TimePoint now) {
  if (records.empty()) return 0;
  records_.erase(records_.begin(), records_.begin() + static_cast<ptrdiff_t>(taken_count_));
  taken_count_ = 0;
  if (records_.empty()) records_.reserve(records.size());
  uint64_t rejected_count = 0;
  for (const GpuRecord& record : records) {
    // The GPU's clock is mapped to the host's with an error far below the second allowed here.
    if (record.start > TimePoint{} && record.end >= record.start && record.end <= now + 1s) {
      records_.push_back(record);
    } else {
      ++rejected_count;
    }
  }
  if (!std::ranges::is_sorted(records_, {}, &GpuRecord::launch_id)) {
    std::ranges::stable_sort(records_, {}, &GpuRecord::launch_id);
  }
  FillLaunchTimes();
  return rejected_count;
}

// A record has no launch time if it was delivered long after its launch, or is from outside a
// window. It was launched before it started, and before the launch that follows it.
void RecordQueue::FillLaunchTimes() {
  TimePoint next_launch = kNever;
  for (auto last = records_.rbegin(); last != records_.rend();) {
    auto end = last;
    TimePoint launch_time;
    TimePoint start = kNever;
    for (; end != records_.rend() && (end == last || IsSameGraphLaunch(*end, *last)); ++end) {
      launch_time = std::max(launch_time, end->launch_time);
      start = std::min(start, end->start);
    }
    next_launch = launch_time != TimePoint{} ? launch_time : std::min(start, next_launch);
    for (; last != end; ++last) last->launch_time = next_launch;
  }
}

GpuRecords RecordQueue::TakeBefore(TimePoint time) {
  const auto first = records_.begin() + static_cast<ptrdiff_t>(taken_count_);
  const auto end = std::find_if(
      first, records_.end(), [&](const GpuRecord& record) { return record.launch_time >= time; });
  if (taken_count_ == 0 && end == records_.end()) return std::exchange(records_, GpuRecords());
  GpuRecords taken(first, end);
  taken_count_ += taken.size();
  if (size() <= records_.capacity() / 4) {
    // A burst must not pin its memory, even if some thread's launches never let the queue empty.
    records_ = GpuRecords(end, records_.end());
    taken_count_ = 0;
  }
  return taken;
}

}  // namespace stepscope::attribution
