#include "common/ipc/exit_counter.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "common/base/atomic_file.h"

namespace stepscope::ipc {

bool ExitCounter::SetCount(uint64_t count) {
  const uint64_t previous_count = count_.load(std::memory_order_relaxed);
  if (count == previous_count) return false;
  if (count < previous_count) {
    count_ = count;  // before SetTarget, so that a concurrent EnableFrom sees the reset
    SetTarget(nullptr);
  }
  count_.store(count, std::memory_order_relaxed);
  std::atomic_ref(head_.futex_offset)
      .store(static_cast<long>(count % kExitCounterWords * sizeof(uint32_t)),
             std::memory_order_release);
  return previous_count == 0 || count < previous_count;
}

std::error_code ExitCounter::AttachFile(int fd) {
  SetTarget(nullptr);
  if (void* previous = std::exchange(mapping_, nullptr)) munmap(previous, kExitCounterBytes);

  const std::vector words(kExitCounterWords, static_cast<uint32_t>(syscall(SYS_gettid)));
  if (!WriteBytes(fd, kExitCounterOffset,
                  {reinterpret_cast<const char*>(words.data()), kExitCounterBytes})) {
    return GetErrnoCode();
  }
  void* const mapping =
      mmap(nullptr, kExitCounterBytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, kExitCounterOffset);
  if (mapping == MAP_FAILED) return GetErrnoCode();
  // A mapping in a forked child would keep the segment's lock.
  if (madvise(mapping, kExitCounterBytes, MADV_DONTFORK) != 0 ||
      syscall(SYS_set_robust_list, &head_, sizeof head_) != 0) {
    const std::error_code error = GetErrnoCode();
    munmap(mapping, kExitCounterBytes);
    return error;
  }
  mapping_ = mapping;
  return {};
}

void ExitCounter::EnableFrom(uint64_t published_count) {
  SetTarget(mapping_);
  if (count_ < published_count) SetTarget(nullptr);  // reset since the snapshot was built
}

void ExitCounter::SetTarget(void* words) {
  std::atomic_ref(head_.list_op_pending).store(static_cast<robust_list*>(words));
}

uint64_t ReadExitCount(int fd, uint64_t published_count) {
  std::vector<uint32_t> words(kExitCounterWords);
  if (pread(fd, words.data(), kExitCounterBytes, kExitCounterOffset) != kExitCounterBytes) {
    return published_count;
  }
  const auto marked = std::ranges::find(words, uint32_t{FUTEX_OWNER_DIED});
  if (marked == words.end()) return published_count;
  const auto index = static_cast<uint64_t>(marked - words.begin());
  return published_count + (index - published_count) % kExitCounterWords;
}

}  // namespace stepscope::ipc
