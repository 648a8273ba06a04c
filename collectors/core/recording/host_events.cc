#include "collectors/core/recording/host_events.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace stepscope::recording {

HostEvents::HostEvents(NameTable& names, std::function<void()> wake_consumer, uint16_t max_threads)
    : names_(names), wake_consumer_(std::move(wake_consumer)), max_threads_(max_threads) {
  const int error = pthread_key_create(
      &key_, [](void* buffer) { static_cast<ThreadEventBuffer*>(buffer)->in_use_ = false; });
  if (error != 0) throw std::system_error(error, std::generic_category(), "pthread_key_create");
}

HostEvents::~HostEvents() { pthread_key_delete(key_); }

ThreadEventBuffer* HostEvents::AcquireThreadBuffer() {
  const MutexLock lock(mutex_);
  std::atomic<ThreadEventBuffer*>* link = &first_buffer_;
  while (*link != nullptr && link->load()->in_use_.exchange(true)) link = &link->load()->next_;
  if (*link == nullptr) {
    const size_t index = buffers_.size() < max_threads_ ? buffers_.size() : kNoThread;
    buffers_.push_back(std::unique_ptr<ThreadEventBuffer>(
        new ThreadEventBuffer(names_, wake_consumer_, static_cast<uint16_t>(index))));
    *link = buffers_.back().get();
  }
  ThreadEventBuffer* const buffer = *link;
  buffer->depth_ = 0;
  buffer->needs_reset_ = true;  // the previous owner may have left scopes open
  pthread_setspecific(key_, buffer);
  return buffer;
}

std::vector<HostEvent> HostEvents::DrainBefore(TimePoint time) {
  consumer_thread_.Check();
  std::vector<HostEvent> events;
  for (ThreadEventBuffer* buffer = first_buffer_; buffer != nullptr && buffer->index() != kNoThread;
       buffer = buffer->next_) {
    const auto merged_count = static_cast<ptrdiff_t>(events.size());
    const uint64_t write_position = buffer->write_position_.load(std::memory_order_acquire);
    uint64_t position = buffer->read_position_.load(std::memory_order_relaxed);
    for (; position < write_position; ++position) {
      const HostEvent& event = buffer->ring_[position % ThreadEventBuffer::kCapacity];
      if (event.time >= time) break;
      events.push_back(event);
    }
    buffer->read_position_.store(position, std::memory_order_release);
    std::ranges::inplace_merge(events, events.begin() + merged_count, {}, &HostEvent::time);
  }
  return events;
}

uint64_t HostEvents::GetDroppedCount() const {
  uint64_t total = 0;
  for (const ThreadEventBuffer* buffer = first_buffer_; buffer != nullptr; buffer = buffer->next_) {
    total += buffer->dropped_count_;
  }
  return total;
}

}  // namespace stepscope::recording
