// The label values of stepscope_collector_state.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace stepscope::inline model {

enum class CollectorId : uint8_t { kCupti, kOpEvents, kTorch, kNvtx, kSteps, kCollectives };
inline constexpr auto kCollectorLabels = std::to_array<std::string_view>(
    {"cupti", "op_events", "torch", "nvtx", "steps", "collectives"});

enum class Availability : uint8_t { kActive, kOff, kUnavailable, kYielded };
inline constexpr auto kAvailabilityLabels =
    std::to_array<std::string_view>({"active", "off", "unavailable", "yielded"});

enum class StateReason : uint8_t {
  kNone,
  kSettings,
  kAmbiguous,
  kAmdGpu,
  kCallFailed,
  kCapturedStep,
  kCudaNotStarted,
  kCuptiActive,
  kDetached,
  kGraphReplay,
  kLibraryNotFound,
  kMarkerNotSeen,
  kNoGpu,
  kNoPermission,
  kNoSource,
  kNoneSeen,
  kNotLoaded,
  kNotUsed,
  kOffAtStart,
  kOtherTool,
  kProfiler,
  kTooManyCommunicators,
  kUnsupportedVersion
};
inline constexpr auto kStateReasonLabels =
    std::to_array<std::string_view>({"",
                                     "settings",
                                     "ambiguous",
                                     "amd_gpu",
                                     "call_failed",
                                     "captured_step",
                                     "cuda_not_started",
                                     "cupti_active",
                                     "detached",
                                     "graph_replay",
                                     "library_not_found",
                                     "marker_not_seen",
                                     "no_gpu",
                                     "no_permission",
                                     "no_source",
                                     "none_seen",
                                     "not_loaded",
                                     "not_used",
                                     "off_at_start",
                                     "other_tool",
                                     "profiler",
                                     "too_many_communicators",
                                     "unsupported_version"});

// Whether a collector is active and, if it is not, why.
struct CollectorState {
  Availability state = Availability::kActive;
  StateReason reason = StateReason::kNone;

  static constexpr CollectorState Off(StateReason reason = StateReason::kSettings) {
    return {Availability::kOff, reason};
  }
  static constexpr CollectorState Unavailable(StateReason reason) {
    return {Availability::kUnavailable, reason};
  }
  bool active() const { return state == Availability::kActive; }
  bool operator==(const CollectorState&) const = default;
};

}  // namespace stepscope::inline model
