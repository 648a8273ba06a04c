#include "collectors/sources/cupti/activity_buffer_pool.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "common/base/log.h"

namespace stepscope::cupti {
namespace {

// CUPTI completes a buffer only when all its work has finished, and zeroes each one on the
// launching thread. So buffers are small, and grow only while they fill quickly.
constexpr size_t kMinBufferBytes = 16 << 10;
constexpr size_t kMaxBufferBytes = 512 << 10;
constexpr Duration kGrowThreshold = 5ms;
constexpr Duration kShrinkThreshold = 50ms;
// The longest expected delay between a launch's timestamp and its request for a buffer.
constexpr Duration kMaxRequestDelay = 2ms;

}  // namespace

void ActivityBufferPool::AllocateBuffer(uint8_t** buffer, size_t* size) {
  const MutexLock lock(buffers_mutex_);
  const TimePoint now = Now();
  const Duration fill_time = now - std::exchange(last_request_time_, now);
  if (fill_time < kGrowThreshold) buffer_size_ *= 2;
  if (fill_time > kShrinkThreshold) buffer_size_ /= 2;
  buffer_size_ = std::clamp(buffer_size_, kMinBufferBytes, kMaxBufferBytes);
  auto* const memory = PageAllocator<uint8_t>::allocate(buffer_size_);
  outstanding_buffers_[memory] = {now, buffer_size_};
  *buffer = memory;
  *size = buffer_size_;
}

void ActivityBufferPool::CompleteBuffer(uint8_t* buffer, size_t valid_bytes) {
  // Held throughout, so that TakeRecords() finds each record either outstanding or pending.
  const MutexLock records_lock(records_mutex_);
  MutexLock buffers_lock(buffers_mutex_);
  const auto allocation = outstanding_buffers_.extract(buffer);
  buffers_lock.unlock();
  if (!allocation) {
    LogDebug("ignoring {} bytes of records in another CUPTI client's buffer", valid_bytes);
    return;
  }
  const auto deallocate = [size = allocation.mapped().size](uint8_t* memory) {
    PageAllocator<uint8_t>::deallocate(memory, size);
  };
  const std::unique_ptr<uint8_t, decltype(deallocate)> owner(buffer, deallocate);

  CUpti_Activity* activity = nullptr;
  CallResult result{api_.get_next_record.name};
  while ((result.code = api_.get_next_record.pointer(buffer, valid_bytes, &activity)) ==
         CUPTI_SUCCESS) {
    if (pending_batch_.records.size() == kMaxPendingRecords) {
      ++pending_batch_.overflow_count;
      pending_batch_.lossy = true;
    } else {
      decoder_.Decode(*activity, pending_batch_);
    }
  }
  if (result.code != CUPTI_ERROR_MAX_LIMIT_REACHED) result.LogIfFailed();  // else the buffer's end
}

bool ActivityBufferPool::HasOutstandingBuffers() {
  const MutexLock lock(buffers_mutex_);
  return !outstanding_buffers_.empty();
}

bool ActivityBufferPool::HasSeenGraph() {
  const MutexLock lock(records_mutex_);
  return decoder_.saw_graph();
}

RecordBatch ActivityBufferPool::TakeRecords(uint32_t launch_count) {
  const MutexLock records_lock(records_mutex_);
  const MutexLock buffers_lock(buffers_mutex_);
  TimePoint oldest_request = Now();
  for (const auto& [buffer, allocation] : outstanding_buffers_) {
    oldest_request = std::min(oldest_request, allocation.request_time);
  }
  pending_batch_.complete_until = oldest_request - kMaxRequestDelay;
  pending_batch_.launch_count = decoder_.UnwrapLaunchCount(launch_count);
  return std::exchange(pending_batch_, {});
}

void ActivityBufferPool::RecordLoss(uint64_t record_count) {
  const MutexLock lock(records_mutex_);
  pending_batch_.overflow_count += record_count;
  pending_batch_.lossy = true;
}

}  // namespace stepscope::cupti
