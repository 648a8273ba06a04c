// Converts CUPTI's activity records to GpuRecord.
#pragma once

#include <cupti_activity.h>

#include <optional>
#include <unordered_map>

#include "collectors/core/types/gpu_record.h"
#include "collectors/sources/cupti/launch_table.h"

namespace stepscope::cupti {

// Not thread-safe: ActivityBufferPool serializes the calls.
class RecordDecoder {
 public:
  RecordDecoder(NameTable& names, const LaunchTable& launches)
      : names_(names), launches_(launches) {}

  // Appends `activity` to `batch`, unless it has another kind or lies outside a window.
  void Decode(const CUpti_Activity& activity, RecordBatch& batch);
  // Converts LaunchCounter's 32-bit `count` to a GpuRecord::launch_number.
  int64_t UnwrapLaunchCount(uint32_t count) const;
  // Whether any record, including a discarded one, came from a graph.
  bool saw_graph() const { return saw_graph_; }

 private:
  struct KernelInfo {
    NameId name;
    Category category;
    Collective collective;
  };

  std::optional<GpuRecord> ConvertActivity(const CUpti_Activity& activity);
  template <typename Activity>
  GpuRecord ConvertCommonFields(const Activity& activity, GpuRecord::Type type);
  template <typename Activity>
  GpuRecord ConvertCopy(const Activity& copy);
  GpuRecord ConvertKernel(const CUpti_ActivityKernel9& kernel);
  const KernelInfo& GetKernelInfo(const char* symbol);

  NameTable& names_;
  const LaunchTable& launches_;
  // Keyed by the symbol's hash, because its address can be reused after a module is unloaded.
  std::unordered_map<uint64_t, KernelInfo> kernel_cache_;
  int64_t last_launch_id_ = 0;
  int64_t launch_id_offset_ = 0;  // the last record's launch ID minus its launch number
  uint32_t missed_launch_count_ = 0;
  bool saw_graph_ = false;
};

}  // namespace stepscope::cupti
