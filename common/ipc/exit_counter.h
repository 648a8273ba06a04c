// A step count that the kernel writes to the segment when the process ends in any way, including
// SIGKILL, _exit and exec.
//
// A write per step would be a system call on a training thread, and a store to a mapped file
// raises SIGBUS if the file is truncated. This class uses the robust futex ABI instead
// (set_robust_list(2)). When a thread ends, the kernel sets FUTEX_OWNER_DIED in the word at
// `list_op_pending + futex_offset` of the thread's list head, if that word holds the thread's ID;
// it ignores a word that is not accessible. The segment ends with kExitCounterWords such words, and
// each step points `futex_offset` at word `count % kExitCounterWords`. Only the kernel accesses the
// mapping.
#pragma once

#include <linux/futex.h>

#include <atomic>
#include <cstdint>
#include <system_error>

#include "common/ipc/frame.h"

namespace stepscope::ipc {

inline constexpr size_t kExitCounterWords = 4096;
inline constexpr size_t kExitCounterBytes = kExitCounterWords * sizeof(uint32_t);
inline constexpr off_t kExitCounterOffset = 2 * kSlotBytes;

// One thread, the publisher, calls all methods but SetCount. It must not lock a robust mutex that
// another process uses, because this replaces its robust list, and the object must outlive it.
class ExitCounter {
 public:
  ExitCounter() { head_.list.next = &head_.list; }
  ExitCounter(const ExitCounter&) = delete;

  // Any thread may call it, but not concurrently. Returns true if the count is recorded only after
  // another snapshot has been published: at the first step, and after the count has been reset.
  bool SetCount(uint64_t count);

  // Writes the words to the segment `fd` and maps them, in place of any earlier segment's.
  std::error_code AttachFile(int fd);
  bool attached() const { return mapping_ != nullptr; }

  // Call it after publishing a snapshot that has `published_count` steps.
  void EnableFrom(uint64_t published_count);

 private:
  void SetTarget(void* words);

  robust_list_head head_{};
  std::atomic<uint64_t> count_ = 0;
  void* mapping_ = nullptr;
};

// Returns the step count of the exited writer of segment `fd`, whose last snapshot has
// `published_count`. It is too low if kExitCounterWords or more steps followed that snapshot.
uint64_t ReadExitCount(int fd, uint64_t published_count);

}  // namespace stepscope::ipc
