// The file `<random>.segment.rank`, in which an exporter saves what it knows about a process beyond
// its segment, for `report` and for the next exporter. It has one frame (common/ipc/frame.h).
#pragma once

#include <optional>
#include <string>
#include <system_error>

#include "exporter/store/rank_label_registry.h"

namespace stepscope::store {

// Appended to the segment's file name.
inline constexpr const char* kRankStateSuffix = ".rank";

std::error_code WriteRankState(const std::string& directory, const std::string& segment_file,
                               const RankState& state);

// Returns std::nullopt if the file is missing or invalid.
std::optional<RankState> ReadRankState(const std::string& directory,
                                       const std::string& segment_file);

}  // namespace stepscope::store
