// Repairs the records of CUDA graphs that were corrupted by pausing the tracer.
//
// While tracing is paused, a graph replay writes each node's end time into that node's last record.
// Start times stay valid. This occurs after a window, and inside a window during the pause for
// another graph's first launch. A pause that cannot wait for a launch to return, such as for
// another profiler, falls between two of its nodes, so a graph's last records may belong to two
// launches.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "collectors/core/types/gpu_record.h"

namespace stepscope::attribution {

// Background thread only.
class GraphRepair {
 public:
  struct Window {
    TimePoint begin;
    TimePoint end = kNever;  // kNever while it is open
  };

  // Restores each overwritten node's previous duration. Removes the nodes that have none, and
  // returns their count. `records` belong to `window` and precede `later_records`, both in launch
  // order.
  uint64_t Repair(GpuRecords& records, std::span<const GpuRecord> later_records, Window window);

  // A partial launch is not a representative sample, so it is counted with the adjacent gap.
  void RemovePartialFirstLaunch(GpuRecords& records) const;
  void RemovePartialLastLaunch(GpuRecords& records) const;

 private:
  struct NodeRun {
    Duration duration;
    TimePoint launch_time;
  };

  void RepairLaunch(std::span<GpuRecord* const> suspect_nodes, Window window);
  void CacheNodeDuration(const GpuRecord& node);
  bool IsPartialLaunch(uint32_t graph, ptrdiff_t node_count) const;

  std::unordered_map<uint64_t, NodeRun> node_runs_;
  std::unordered_map<uint32_t, ptrdiff_t> graph_sizes_;
};

}  // namespace stepscope::attribution
