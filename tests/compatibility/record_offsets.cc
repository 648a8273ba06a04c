// Prints the offset and size of each field that stepscope reads from a CUPTI record. The default
// record types are those that record_decoder.cc casts to; -D flags override them.
#include <cupti_activity.h>

#include <cstddef>
#include <cstdio>

#ifndef KERNEL
#define KERNEL CUpti_ActivityKernel9
#define COPY CUpti_ActivityMemcpy5
#define PEER_COPY CUpti_ActivityMemcpyPtoP4
#define MEMSET CUpti_ActivityMemset4
#endif

#define PRINT_FIELD(field) \
  std::printf(#field " %zu %zu\n", offsetof(Record, field), sizeof(Record::field))

namespace {

template <typename Record>
void PrintCommonFields() {
  PRINT_FIELD(kind);
  PRINT_FIELD(start);
  PRINT_FIELD(end);
  PRINT_FIELD(correlationId);
  PRINT_FIELD(deviceId);
  PRINT_FIELD(streamId);
  PRINT_FIELD(graphId);
  PRINT_FIELD(graphNodeId);
}

template <typename Record>
void PrintCopyFields() {
  PrintCommonFields<Record>();
  PRINT_FIELD(bytes);
  PRINT_FIELD(copyKind);
  PRINT_FIELD(srcKind);
  PRINT_FIELD(dstKind);
}

template <typename Record>
void PrintMemsetFields() {
  PrintCommonFields<Record>();
  PRINT_FIELD(bytes);
}

template <typename Record>
void PrintKernelFields() {
  PrintCommonFields<Record>();
  PRINT_FIELD(name);
  PRINT_FIELD(registersPerThread);
  PRINT_FIELD(gridX);
  PRINT_FIELD(gridY);
  PRINT_FIELD(gridZ);
  PRINT_FIELD(blockX);
  PRINT_FIELD(blockY);
  PRINT_FIELD(blockZ);
  PRINT_FIELD(staticSharedMemory);
  PRINT_FIELD(dynamicSharedMemory);
}

}  // namespace

int main() {
  PrintKernelFields<KERNEL>();
  PrintCopyFields<COPY>();
  PrintCopyFields<PEER_COPY>();
  PrintMemsetFields<MEMSET>();
}
