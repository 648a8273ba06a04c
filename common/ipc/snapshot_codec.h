// Encodes and decodes snapshots. segment.proto is the schema.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/model/snapshot.h"

namespace stepscope::ipc {

std::string EncodeSnapshot(const Snapshot& snapshot);

// Validates `bytes`, and returns std::nullopt if they are invalid. In a result, every series
// matches its row of the metric table, values are finite, counters are not negative, and the limits
// in snapshot.h hold. Duplicate series are not detected. Series of unknown metrics are skipped.
std::optional<Snapshot> DecodeSnapshot(std::string_view bytes);

}  // namespace stepscope::ipc
