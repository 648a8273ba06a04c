// The closed sets of label values.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace stepscope::inline model {

// clang-format off
enum class Phase : uint8_t { kNone, kData, kForward, kBackward, kOptimizer };
inline constexpr auto kPhaseLabels = std::to_array<std::string_view>(
    {"none", "data", "forward", "backward", "optimizer"});

enum class Category : uint8_t {
  kOther, kMatmul, kConvolution, kAttention, kNormalization, kElementwise, kReduction, kOptimizer,
  kCollective,
};
inline constexpr auto kCategoryLabels = std::to_array<std::string_view>(
    {"other", "matmul", "convolution", "attention", "normalization", "elementwise", "reduction",
     "optimizer", "collective"});

enum class Collective : uint8_t {
  kOther, kAllReduce, kAllGather, kReduceScatter, kBroadcast, kReduce, kAllToAll, kGather,
  kScatter, kSend, kRecv, kSendRecv,
};
inline constexpr auto kCollectiveLabels = std::to_array<std::string_view>(
    {"other", "all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce", "all_to_all",
     "gather", "scatter", "send", "recv", "send_recv"});

enum class CopyKind : uint8_t {
  kUnknown, kHostToDevice, kDeviceToHost, kHostToArray, kArrayToHost, kArrayToArray,
  kArrayToDevice, kDeviceToArray, kDeviceToDevice, kHostToHost, kPeerToPeer,
};
inline constexpr auto kCopyKindLabels = std::to_array<std::string_view>(
    {"unknown", "host_to_device", "device_to_host", "host_to_array", "array_to_host",
     "array_to_array", "array_to_device", "device_to_array", "device_to_device", "host_to_host",
     "peer_to_peer"});

enum class HostMemory : uint8_t { kNone, kPageable, kPinned };
inline constexpr auto kHostMemoryLabels = std::to_array<std::string_view>(
    {"none", "pageable", "pinned"});

enum class GpuState : uint8_t {
  kCompute, kExposedCommunication, kExposedMemcpy, kIdle, kUnobserved,
};
inline constexpr auto kGpuStateLabels = std::to_array<std::string_view>(
    {"compute", "exposed_communication", "exposed_memcpy", "idle", "unobserved"});

enum class DropReason : uint8_t {
  kInvalidTimestamps, kGraphReplayed, kGpuQueueFull, kHostQueueFull, kTooManyNames,
  kLaunchedByGpu, kUnclosedRange,
};
inline constexpr auto kDropReasonLabels = std::to_array<std::string_view>(
    {"invalid_timestamps", "graph_replayed", "gpu_queue_full", "host_queue_full",
     "too_many_names", "launched_by_gpu", "unclosed_range"});

// In ascending order of precedence.
enum class StepSource : uint8_t { kNone, kXlaModule, kOptimizer, kMarker, kExplicit };
inline constexpr auto kStepSourceLabels = std::to_array<std::string_view>(
    {"none", "xla_module", "optimizer", "marker", "explicit"});
// clang-format on

template <typename Enum>
constexpr uint8_t ToIndex(Enum value) {
  return static_cast<uint8_t>(value);
}

}  // namespace stepscope::inline model
