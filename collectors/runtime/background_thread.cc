#include "collectors/runtime/background_thread.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <utility>

#include "common/base/exception_guard.h"
#include "common/base/log.h"

namespace stepscope::runtime {
namespace {

constexpr Duration kIterationWaitTimeout = 2s;
constexpr Duration kDelayAfterException = 1s;

}  // namespace

void BackgroundThread::Start() {
  // The new thread inherits the signal mask.
  sigset_t all_signals;
  sigset_t previous_mask;
  sigfillset(&all_signals);
  pthread_sigmask(SIG_SETMASK, &all_signals, &previous_mask);
  pthread_t thread{};
  const int error = pthread_create(
      &thread, nullptr,
      [](void* self) -> void* {
        pthread_setname_np(pthread_self(), "stepscope");
        static_cast<BackgroundThread*>(self)->RunLoop();
        return nullptr;
      },
      this);
  pthread_sigmask(SIG_SETMASK, &previous_mask, nullptr);
  if (error != 0) throw std::system_error(error, std::generic_category(), "pthread_create");
  pthread_detach(thread);
}

void BackgroundThread::Wake() {
  if (!wake_pending_.exchange(true)) wake_semaphore_.release();
}

void BackgroundThread::RunIterationAndWait(IterationKind kind) {
  const auto deadline = std::chrono::steady_clock::now() + kIterationWaitTimeout;
  MutexLock lock(mutex_);
  next_kind_ = std::max(next_kind_, kind);
  Wake();
  const uint64_t iteration = started_count_ + 1;
  while (!stopped_ && finished_count_ < iteration) {
    if (iteration_finished_.wait_until(lock, deadline) == std::cv_status::timeout) {
      LogDebug("the background thread did not finish iteration {} within {} s", iteration,
               ToSeconds(kIterationWaitTimeout));
      return;
    }
  }
}

void BackgroundThread::RunLoop() {
  for (auto kind = IterationKind::kPeriodic; kind != IterationKind::kFinal;) {
    MutexLock lock(mutex_);
    kind = std::exchange(next_kind_, IterationKind::kPeriodic);
    ++started_count_;
    lock.unlock();
    TimePoint next_deadline = Now() + kDelayAfterException;
    CatchExceptions(Component::kRuntime, [&] { next_deadline = run_iteration_(kind); });
    lock.lock();
    ++finished_count_;
    stopped_ = kind == IterationKind::kFinal;
    iteration_finished_.notify_all();
    lock.unlock();
    SleepUntil(next_deadline);
  }
}

// The relative timeout uses the monotonic clock. sem_clockwait() would need glibc 2.30.
void BackgroundThread::SleepUntil(TimePoint deadline) {
  if (wake_semaphore_.try_acquire_for(std::max(deadline - Now(), 0ns))) wake_pending_ = false;
}

}  // namespace stepscope::runtime
