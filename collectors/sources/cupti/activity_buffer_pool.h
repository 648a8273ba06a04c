// Allocates CUPTI's activity buffers, and holds their decoded records until TakeRecords().
#pragma once

#include <map>

#include "collectors/sources/cupti/cupti_api.h"
#include "collectors/sources/cupti/record_decoder.h"
#include "common/base/mutex.h"

namespace stepscope::cupti {

// Thread-safe. CUPTI requests buffers on the launching threads, so allocation has its own lock and
// never waits for decoding. Lock order: Tracer, `records_mutex_`, then `buffers_mutex_` or
// NameTable.
class ActivityBufferPool {
 public:
  static constexpr size_t kMaxPendingRecords = 1 << 18;

  ActivityBufferPool(const CuptiApi& api, NameTable& names, const LaunchTable& launches)
      : api_(api), decoder_(names, launches) {}

  void AllocateBuffer(uint8_t** buffer, size_t* size);
  // Decodes and frees `buffer`. Ignores one that AllocateBuffer() did not return.
  void CompleteBuffer(uint8_t* buffer, size_t valid_bytes);

  bool HasOutstandingBuffers();
  bool HasSeenGraph();
  // `launch_count` is LaunchCounter's.
  RecordBatch TakeRecords(uint32_t launch_count);
  // Marks the next batch as lossy. `record_count` is 0 if the number is unknown.
  void RecordLoss(uint64_t record_count);

 private:
  struct Allocation {
    TimePoint request_time;
    size_t size;
  };

  const CuptiApi& api_;

  Mutex buffers_mutex_;
  std::map<uint8_t*, Allocation> outstanding_buffers_ STEPSCOPE_GUARDED_BY(buffers_mutex_);
  size_t buffer_size_ STEPSCOPE_GUARDED_BY(buffers_mutex_) = 0;
  TimePoint last_request_time_ STEPSCOPE_GUARDED_BY(buffers_mutex_);

  Mutex records_mutex_;
  RecordDecoder decoder_ STEPSCOPE_GUARDED_BY(records_mutex_);
  RecordBatch pending_batch_ STEPSCOPE_GUARDED_BY(records_mutex_);
};

}  // namespace stepscope::cupti
