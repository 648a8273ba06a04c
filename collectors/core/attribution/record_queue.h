#pragma once

#include <span>
#include <vector>

#include "collectors/core/types/gpu_record.h"

namespace stepscope::attribution {

// Buffers GPU records until the interval in which they were launched is complete. Background thread
// only.
class RecordQueue {
 public:
  // Returns the number of records that were rejected for invalid timestamps.
  uint64_t Add(const GpuRecords& records, TimePoint now);

  // Removes and returns the records launched before `time`, in launch order and with launch times.
  GpuRecords TakeBefore(TimePoint time);

  std::span<const GpuRecord> GetPendingRecords() const {
    return std::span(records_).subspan(taken_count_);
  }
  size_t size() const { return records_.size() - taken_count_; }

 private:
  void FillLaunchTimes();

  GpuRecords records_;
  size_t taken_count_ = 0;
};

}  // namespace stepscope::attribution
