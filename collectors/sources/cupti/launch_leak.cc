#include "collectors/sources/cupti/launch_leak.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <span>

#include "collectors/platform/symbol_hook.h"

namespace stepscope::cupti::launch_leak {
namespace {

// The lost block is as large as this, and is allocated just before it.
struct ListNode {
  void* next;
  void* previous;
  void* block;
};

struct Block {
  void* address = nullptr;  // null once it is freed
  const void* allocated_by = nullptr;
  bool lost = false;
};

// The blocks of that size from the launch that a thread is in.
struct Launch {
  bool under_way = false;
  size_t count = 0;
  std::array<Block, 32> room;

  std::span<Block> blocks() { return std::span(room).first(count); }
};

constinit thread_local Launch t_launch;

constinit std::atomic<void*> g_first_lost = nullptr;
constinit std::atomic<const void*> g_losing_code = nullptr;
constinit std::atomic<size_t> g_lost_since = 0;
constinit std::atomic<bool> g_disproved = false;

bool IsProvenLost(const Block& block) {
  if (void* none = nullptr;
      g_first_lost == nullptr && g_first_lost.compare_exchange_strong(none, block.address)) {
    g_losing_code = block.allocated_by;
    return false;
  }
  if (g_disproved || block.allocated_by != g_losing_code) return false;
  if (g_lost_since >= kLeftAsProof) return true;
  return g_lost_since++ >= kLeftAsProof;
}

void NoteFreed(void* address, std::span<Block> blocks) {
  Block* before = nullptr;
  for (Block& block : blocks) {
    if (block.address == address) {
      block.address = nullptr;
      if (before != nullptr && static_cast<ListNode*>(address)->block == before->address) {
        before->lost = true;
      }
    }
    before = &block;
  }
}

}  // namespace

void Watch() {
  const std::array redirections{platform::SymbolHook("malloc", &std::malloc, &Allocate),
                                platform::SymbolHook("free", &std::free, &Free)};
  platform::PatchGot(platform::SharedLibrary::FindLoaded({"libcupti.so.13"}), redirections);
}

void* Allocate(size_t size) noexcept {
  if (size != sizeof(ListNode)) return std::malloc(size);
  void* const address = std::malloc(size);
  if (Launch& launch = t_launch; launch.under_way && launch.count < launch.room.size()) {
    launch.room[launch.count++] = {address, __builtin_return_address(0)};
  }
  return address;
}

void Free(void* address) noexcept {
  if (address == nullptr) return;
  if (address == g_first_lost) g_disproved = true;
  NoteFreed(address, t_launch.blocks());
  std::free(address);
}

void OnLaunchBegin() {
  t_launch.count = 0;
  t_launch.under_way = true;
}

void OnLaunchEnd() {
  Launch& launch = t_launch;
  for (const Block& block : launch.blocks()) {
    if (block.lost && block.address != nullptr && IsProvenLost(block)) std::free(block.address);
  }
  launch.count = 0;
  launch.under_way = false;
}

}  // namespace stepscope::cupti::launch_leak
