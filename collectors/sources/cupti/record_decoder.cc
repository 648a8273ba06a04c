#include "collectors/sources/cupti/record_decoder.h"

#include <algorithm>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "collectors/core/types/host_event.h"
#include "collectors/core/types/kernel_names.h"

namespace stepscope::cupti {
namespace {

constexpr size_t kMaxCachedKernels = 1 << 16;

static_assert(ToIndex(CopyKind::kHostToDevice) == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD &&
              ToIndex(CopyKind::kPeerToPeer) == CUPTI_ACTIVITY_MEMCPY_KIND_PTOP);

HostMemory GetHostMemoryKind(uint8_t source, uint8_t destination) {
  const auto involves = [&](uint8_t kind) { return source == kind || destination == kind; };
  if (involves(CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)) return HostMemory::kPageable;
  return involves(CUPTI_ACTIVITY_MEMORY_KIND_PINNED) ? HostMemory::kPinned : HostMemory::kNone;
}

// Returns the 64-bit value nearest to `reference` whose low bits are `value`. A 32-bit counter
// wraps within a day of launches.
int64_t UnwrapCounter(uint32_t value, int64_t reference) {
  return reference + static_cast<int32_t>(value - static_cast<uint32_t>(reference));
}

}  // namespace

void RecordDecoder::Decode(const CUpti_Activity& activity, RecordBatch& batch) {
  const std::optional<GpuRecord> record = ConvertActivity(activity);
  if (!record) return;
  saw_graph_ |= record->graph != 0;
  if (record->launch_time == LaunchTable::kAfterWindow) return;
  // The body of a conditional node belongs to no launch. It is recorded if CUPTI was running when
  // its graph was instantiated, and then outside windows too, so it is neither exact nor unbiased.
  if (record->graph != 0 && static_cast<uint32_t>(record->launch_id) == 0) {
    ++batch.device_launch_count;
    return;
  }
  last_launch_id_ = record->launch_id;
  launch_id_offset_ = record->launch_id - record->launch_number;
  missed_launch_count_ = record->missed_launch_count;
  batch.records.push_back(*record);
}

int64_t RecordDecoder::UnwrapLaunchCount(uint32_t count) const {
  return UnwrapCounter(count, last_launch_id_ - launch_id_offset_);
}

// These are the layouts of CUDA 12.1. Later versions only append fields.
std::optional<GpuRecord> RecordDecoder::ConvertActivity(const CUpti_Activity& activity) {
  switch (activity.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return ConvertKernel(reinterpret_cast<const CUpti_ActivityKernel9&>(activity));
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return ConvertCopy(reinterpret_cast<const CUpti_ActivityMemcpy5&>(activity));
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return ConvertCopy(reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(activity));
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& memset = reinterpret_cast<const CUpti_ActivityMemset4&>(activity);
      GpuRecord record = ConvertCommonFields(memset, GpuRecord::Type::kMemset);
      record.bytes = memset.bytes;
      return record;
    }
    default:
      return std::nullopt;
  }
}

template <typename Activity>
GpuRecord RecordDecoder::ConvertCommonFields(const Activity& activity, GpuRecord::Type type) {
  const int64_t id = UnwrapCounter(activity.correlationId, last_launch_id_);
  const int64_t estimated_number = id - launch_id_offset_;
  const std::optional<LaunchTable::Launch> launch = launches_.Find(activity.correlationId);
  return {
      .launch_time = launch ? launch->time : TimePoint{},
      .start = FromNanoseconds(static_cast<int64_t>(activity.start)),
      .end = FromNanoseconds(static_cast<int64_t>(activity.end)),
      .launch_id = id,
      .graph_node = activity.graphNodeId,
      .graph = activity.graphId,
      .type = type,
      .device = static_cast<uint8_t>(activity.deviceId),
      .thread = launch ? launch->thread : kNoThread,
      .stream = activity.streamId,
      .missed_launch_count = launch ? launch->missed_count : missed_launch_count_,
      .launch_number = launch ? UnwrapCounter(launch->number, estimated_number) : estimated_number,
      .replayed_while_paused = launch && launch->replayed_while_paused};
}

template <typename Activity>
GpuRecord RecordDecoder::ConvertCopy(const Activity& copy) {
  GpuRecord record = ConvertCommonFields(copy, GpuRecord::Type::kCopy);
  record.bytes = copy.bytes;
  if (copy.copyKind < kCopyKindLabels.size()) record.copy_kind = CopyKind{copy.copyKind};
  record.host_memory = GetHostMemoryKind(copy.srcKind, copy.dstKind);
  return record;
}

GpuRecord RecordDecoder::ConvertKernel(const CUpti_ActivityKernel9& kernel) {
  GpuRecord record = ConvertCommonFields(kernel, GpuRecord::Type::kKernel);
  const KernelInfo& info = GetKernelInfo(kernel.name != nullptr ? kernel.name : "");
  record.name = info.name;
  record.category = info.category;
  record.collective = info.collective;
  record.geometry = {{kernel.gridX, kernel.gridY, kernel.gridZ},
                     {static_cast<uint16_t>(kernel.blockX), static_cast<uint16_t>(kernel.blockY),
                      static_cast<uint16_t>(kernel.blockZ)},
                     kernel.registersPerThread,
                     kernel.staticSharedMemory,
                     kernel.dynamicSharedMemory};
  return record;
}

const RecordDecoder::KernelInfo& RecordDecoder::GetKernelInfo(const char* symbol) {
  const std::string_view text(symbol);
  const uint64_t hash = XXH3_64bits(text.data(), text.size());
  if (const auto found = kernel_cache_.find(hash); found != kernel_cache_.end())
    return found->second;
  if (kernel_cache_.size() == kMaxCachedKernels) kernel_cache_.clear();
  const KernelDescription kernel = DescribeKernel(text);
  return kernel_cache_[hash] = {names_.Intern(kernel.short_name), kernel.category,
                                kernel.collective};
}

}  // namespace stepscope::cupti
