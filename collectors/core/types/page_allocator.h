// Allocates large blocks with mmap, so that freeing them returns them to the kernel. With malloc,
// the largest burst of records would stay in the job's resident memory permanently.
#pragma once

#include <sys/mman.h>

#include <memory>
#include <new>

namespace stepscope::inline types {

template <typename Value>
struct PageAllocator {
  using value_type = Value;
  static constexpr size_t kMinMappedCount = (256 << 10) / sizeof(Value);

  // NOLINTBEGIN(readability-identifier-naming): names required of a standard allocator
  static Value* allocate(size_t count) {
    if (count < kMinMappedCount) return std::allocator<Value>().allocate(count);
    void* const pages = mmap(nullptr, count * sizeof(Value), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    return static_cast<Value*>(pages);
  }

  static void deallocate(Value* values, size_t count) {
    if (count < kMinMappedCount) return std::allocator<Value>().deallocate(values, count);
    munmap(values, count * sizeof(Value));
  }
  // NOLINTEND(readability-identifier-naming)

  bool operator==(const PageAllocator&) const = default;
};

}  // namespace stepscope::inline types
