// The control interface of a fake GPU with one work queue, which the fake libcuda and libcupti
// implement. A replayed activity record takes the duration with which it was captured.
#pragma once

#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)
extern "C" {

struct FakeInterval {
  int64_t start;
  int64_t end;
};

// Defined in libcuda. Times are Unix nanoseconds.

// Appends work to the queue, and returns when it is scheduled to start and end.
FakeInterval fake_enqueue(int64_t duration_ns);
void fake_synchronize();
int fake_events_created();
int fake_events_recorded();
// Makes all later event queries and stream callbacks report CUDA_ERROR_LAUNCH_FAILED.
void fake_fault();

// Defined in libcupti.

// Enqueues the work of the activity `record`, and traces it if its kind is enabled.
void fake_launch(const void* record, size_t size, const char* kernel_name);
// Instantiates a graph of the kernel in `record`, and launches it `launch_count` times.
void fake_launch_new_graph(const void* record, size_t size, int launch_count);
// Launches a graph three times, once from another thread during a second graph's first launch, and
// once more. An untraced replay overwrites the end time in the graph's last record.
void fake_replay_during_first_launch(const void* record, size_t size);
// Makes a copy call that produces no record, and blocks in it until `wait` returns.
void fake_block_in_copy(void (*wait)());
// Makes launch calls that produce no record. Each allocates a block and stores it in a temporary
// list node. The block is freed `delay` launches later. If `delay` is negative it is leaked, as in
// CUPTI 13 after a graph has been instantiated.
void fake_launch_with_blocks(int launch_count, int delay);
}
#pragma GCC visibility pop
