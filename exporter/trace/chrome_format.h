#pragma once

#include <ostream>
#include <span>
#include <string>

#include "common/ipc/trace_file.h"

namespace stepscope::trace {

// Writes Chrome's Trace Event JSON, which Perfetto opens. Each rank is one process. It streams
// the slices, so its memory use is a few frames and four bytes per slice of one rank.
void WriteChromeTrace(std::span<const ipc::SpoolReader* const> ranks,
                      std::span<const std::string> warnings, std::ostream& out);

}  // namespace stepscope::trace
