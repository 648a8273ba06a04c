// The contents of a trace that `stepscope trace` has requested. The enumerators' values are part of
// the wire format in common/ipc/trace.proto.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace stepscope::inline model {

struct TraceSlice {
  enum class Kind : uint8_t {
    kHostStep = 0,
    kPhase = 1,
    kOp = 2,
    kGpuStep = 3,
    kKernel = 4,
    kCopy = 5,
    kMemset = 6
  };

  Kind kind = Kind::kOp;
  std::string name;
  int64_t start_unix_ns = 0;
  int64_t duration_ns = 0;
  uint32_t lane = 0;  // the thread or stream

  // GPU work.
  uint32_t device = 0;
  int64_t launched_unix_ns = 0;
  std::string op;
  uint64_t bytes = 0;
  // Grid, block, registers, static and dynamic shared bytes.
  std::array<int32_t, 9> geometry{};
};

enum class TraceEnd : uint8_t {
  kInProgress = 0,
  kComplete = 1,
  kTooLarge = 2,
  kTimedOut = 3,
  kJobEnded = 4
};

struct TraceChunk {
  std::string rank;
  std::vector<TraceSlice> slices;
  uint32_t steps = 0;     // captured so far
  bool has_gaps = false;  // GPU records are missing
  TraceEnd end = TraceEnd::kInProgress;
};

}  // namespace stepscope::inline model
