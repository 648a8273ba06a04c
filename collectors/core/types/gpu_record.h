// Vendor-independent records of GPU work.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <vector>

#include "collectors/core/types/name_table.h"
#include "collectors/core/types/page_allocator.h"
#include "common/base/clock.h"
#include "common/model/label_values.h"

namespace stepscope::inline types {

// A kernel's launch configuration.
struct Geometry {
  std::array<int32_t, 3> grid{};
  std::array<uint16_t, 3> block{};
  uint16_t registers = 0;
  int32_t static_shared_bytes = 0;
  int32_t dynamic_shared_bytes = 0;
  auto operator<=>(const Geometry&) const = default;
};

// One execution of a kernel, copy or memset.
struct GpuRecord {
  enum class Type : uint8_t { kKernel, kCopy, kMemset };

  TimePoint launch_time;  // on the host; not set if the source does not know it
  TimePoint start;
  TimePoint end;
  // Identifies a launch and increases in launch order. All nodes of a graph launch have the same.
  int64_t launch_id = 0;
  uint64_t graph_node = 0;
  uint32_t graph = 0;  // 0 outside graphs
  Type type = Type::kKernel;
  uint8_t device = 0;
  uint16_t thread = 0;  // the launching thread, as in HostEvent::thread
  uint32_t stream = 0;
  // The cumulative count of launches that were inside a window but untraced, such as during the
  // pause for a graph's first launch. It wraps around.
  uint32_t missed_launch_count = 0;
  int64_t launch_number = 0;  // the process's cumulative launch count, traced or not
  // The next launch of its graph occurred during such a pause: see attribution/graph_repair.h.
  bool replayed_while_paused = false;

  // Kernels only.
  Category category = Category::kOther;
  Collective collective = Collective::kOther;
  NameId name = kNoName;
  Geometry geometry;

  // Copies and memsets only.
  uint64_t bytes = 0;
  CopyKind copy_kind = CopyKind::kUnknown;
  HostMemory host_memory = HostMemory::kNone;
};

using GpuRecords = std::vector<GpuRecord, PageAllocator<GpuRecord>>;

// The duration of an op on its stream, excluding nested ops.
struct TimedOp {
  TimePoint end;  // on the host
  Duration duration{};
  NameId name = kNoName;
  uint8_t device = 0;
};

// What the sources have collected since the previous batch.
struct RecordBatch {
  GpuRecords records;
  // Every traced record that was launched before this time is in this batch or an earlier one.
  TimePoint complete_until;
  int64_t launch_count = 0;          // cumulative, as in GpuRecord::launch_number
  uint64_t overflow_count = 0;       // records dropped because a buffer was full
  uint64_t device_launch_count = 0;  // records dropped because the GPU launched the work
  // Records are missing, so the intervals traced up to now are not representative samples.
  bool lossy = false;
  // Work was launched inside a window while the tracer was paused, so a traced step is incomplete.
  bool has_missed_launches = false;
  std::vector<TimedOp> timed_ops;  // sorted by `end`
};

}  // namespace stepscope::inline types
