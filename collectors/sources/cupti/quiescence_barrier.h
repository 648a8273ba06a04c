// Keeps a pause or resume of CUPTI (a "switch") from overlapping the driver calls that it records.
//
// CUPTI checks the enabled activity kinds several times within one call. If they change in between,
// it corrupts the heap or never completes a buffer.
#pragma once

#include <atomic>
#include <thread>
#include <utility>

#include "common/base/clock.h"

namespace stepscope::cupti {

// A driver call may block for as long as the GPU does, so a switch never waits for one. Every wait
// here has a timeout. At most one instance per process, because it has thread-local state.
class QuiescenceBarrier {
 public:
  // Any thread calls these two around a driver call.
  void EnterCall() {
    if (const TimePoint deadline = blocked_until_; deadline != kNotBlocked) {
      WaitWhile([&] { return blocked_until_.load() != kNotBlocked; }, deadline);
    }
    if (!std::exchange(thread_in_call_, true)) ++active_call_count_;
    // The timeout covers the case that CUPTI's switch is waiting for this thread.
    if (switching_) WaitWhile([&] { return switching_.load(); }, Now() + kSwitchTimeout);
  }
  // Returns whether this was the last active call.
  bool LeaveCall() { return std::exchange(thread_in_call_, false) && --active_call_count_ == 0; }

  // Runs `action` if no call is active. It also blocks new calls until UnblockCalls(), for at most
  // kMaxBlockDuration; otherwise threads whose calls always overlap would starve the switch. The
  // caller serializes these two methods.
  template <typename Action>
  void RunIfQuiescent(Action action) {
    if (blocked_until_.load() == kNotBlocked) blocked_until_ = Now() + kMaxBlockDuration;
    switching_ = true;
    if (active_call_count_ == 0) action();
    switching_ = false;
  }
  // Call it when the switch is complete or cancelled.
  void UnblockCalls() { blocked_until_ = kNotBlocked; }

 private:
  static constexpr TimePoint kNotBlocked{};
  static constexpr Duration kMaxBlockDuration = 1ms;
  static constexpr Duration kSwitchTimeout = 1s;

  template <typename Condition>
  static void WaitWhile(Condition condition, TimePoint deadline) {
    while (condition() && Now() < deadline) std::this_thread::sleep_for(10us);
  }

  static inline thread_local bool thread_in_call_ = false;
  std::atomic<int> active_call_count_ = 0;
  std::atomic<TimePoint> blocked_until_ = kNotBlocked;
  std::atomic<bool> switching_ = false;
};

}  // namespace stepscope::cupti
