// Invariant checks that are compiled out under NDEBUG, so that a release never aborts a job.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cassert>

#define STEPSCOPE_DEBUG_ASSERT(condition) assert(condition)

namespace stepscope::inline base {

// Asserts that an object is used by a single thread: the first one that calls Check().
class ThreadChecker {
 public:
  void Check() const {
#ifndef NDEBUG
    pthread_t owner{};
    STEPSCOPE_DEBUG_ASSERT(owner_.compare_exchange_strong(owner, pthread_self()) ||
                           pthread_equal(owner, pthread_self()) != 0);
#endif
  }

 private:
  [[maybe_unused]] mutable std::atomic<pthread_t> owner_{};
};

}  // namespace stepscope::inline base
