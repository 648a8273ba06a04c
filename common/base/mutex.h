// std::mutex with the annotations that Clang's -Wthread-safety checks in the lint step.
// docs/threads.md gives the lock order.
#pragma once

#include <mutex>

#ifdef __clang__
#define STEPSCOPE_THREAD_ANNOTATION(annotation) __attribute__((annotation))
#else
#define STEPSCOPE_THREAD_ANNOTATION(annotation)
#endif

#define STEPSCOPE_GUARDED_BY(mutex) STEPSCOPE_THREAD_ANNOTATION(guarded_by(mutex))
#define STEPSCOPE_REQUIRES(...) STEPSCOPE_THREAD_ANNOTATION(requires_capability(__VA_ARGS__))
#define STEPSCOPE_NO_THREAD_SAFETY_ANALYSIS STEPSCOPE_THREAD_ANNOTATION(no_thread_safety_analysis)

namespace stepscope::inline base {

class STEPSCOPE_THREAD_ANNOTATION(capability("mutex")) Mutex {
 public:
  void lock() STEPSCOPE_THREAD_ANNOTATION(acquire_capability()) { mutex_.lock(); }
  void unlock() STEPSCOPE_THREAD_ANNOTATION(release_capability()) { mutex_.unlock(); }
  bool try_lock() STEPSCOPE_THREAD_ANNOTATION(try_acquire_capability(true)) {
    return mutex_.try_lock();
  }

 private:
  std::mutex mutex_;
};

// A scoped lock that can be released and reacquired, like std::unique_lock.
class STEPSCOPE_THREAD_ANNOTATION(scoped_lockable) MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) STEPSCOPE_THREAD_ANNOTATION(acquire_capability(mutex))
      : lock_(mutex) {}
  // Takes over a mutex that the caller has locked with try_lock().
  MutexLock(Mutex& mutex, std::adopt_lock_t) STEPSCOPE_REQUIRES(mutex)
      : lock_(mutex, std::adopt_lock) {}
  ~MutexLock() STEPSCOPE_THREAD_ANNOTATION(release_capability()) = default;

  void lock() STEPSCOPE_THREAD_ANNOTATION(acquire_capability()) { lock_.lock(); }
  void unlock() STEPSCOPE_THREAD_ANNOTATION(release_capability()) { lock_.unlock(); }

 private:
  std::unique_lock<Mutex> lock_;
};

}  // namespace stepscope::inline base
