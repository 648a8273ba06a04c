// Frees the memory that CUPTI 13 loses in launches.
//
// Once a thread has instantiated a graph, each of its launches makes CUPTI put a 24-byte block in a
// list, and then free the list's node but not the block. That goes on while CUPTI is paused, and
// only detaching it ends it. So we watch its calls of malloc and free for that sequence.
#pragma once

#include <cstddef>

namespace stepscope::cupti::launch_leak {

// We free nothing until CUPTI has left the first such block alone for this many more. A release
// that keeps its blocks in some other way thus stays in charge of them.
constexpr size_t kLeftAsProof = 1 << 15;

// Sends the calls of CUPTI 13, if that is loaded, to Allocate and Free.
void Watch();
void* Allocate(size_t size) noexcept;
void Free(void* address) noexcept;

// On the thread that launches a kernel, copy or memset.
void OnLaunchBegin();
void OnLaunchEnd();

}  // namespace stepscope::cupti::launch_leak
