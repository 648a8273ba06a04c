// The field numbers of segment.proto, control.proto and trace.proto. Never change or reuse one.
// tests/e2e/test_proto_schemas.py checks the encoders against the schemas.
#pragma once

#include <cstdint>

namespace stepscope::ipc {

struct SnapshotField {
  enum : uint32_t {
    kTrainingJob = 1,
    kRank = 2,
    kLocalRank = 3,
    kStarted = 4,
    kUpdated = 5,
    kSeries = 6,
    kRunId = 7
  };
};

struct SeriesField {
  enum : uint32_t {
    kName = 1,
    kLabel = 2,
    kValue = 3,
    kZeroCount = 4,
    kIndexCountPairs = 5,
    kBoundExcess = 6
  };
};

struct BoundExcessField {
  enum : uint32_t { kBound = 1, kCount = 2 };
};

struct ControlField {
  enum : uint32_t {
    kBudget = 1,
    kCollection = 2,
    kDetail = 3,
    kOpSeries = 4,
    kCupti = 5,
    kTorch = 6,
    kNvtx = 7,
    kTrainingJob = 8,
    kStepStart = 9,
    kForwardStart = 10,
    kBackwardStart = 11,
    kStepEnd = 12,
    kOpEvents = 13,
    kDistributionBounds = 14,
  };
};

struct RequestField {
  enum : uint32_t {
    kId = 1,
    kTrainingJob = 2,
    kStart = 3,
    kDeadline = 4,
    kSteps = 5,
    kMaxBytes = 6
  };
};

struct ChunkField {
  enum : uint32_t { kRank = 1, kSlice = 2, kSteps = 3, kGaps = 4, kEnd = 5 };
};

struct SliceField {
  enum : uint32_t {
    kKind = 1,
    kName = 2,
    kStart = 3,
    kDuration = 4,
    kLane = 5,
    kDevice = 6,
    kLaunched = 7,
    kOp = 8,
    kBytes = 9,
    kGeometry = 10,
  };
};

}  // namespace stepscope::ipc
