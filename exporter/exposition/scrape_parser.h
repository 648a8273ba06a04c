#pragma once

#include <optional>
#include <string_view>

#include "common/model/process.h"

namespace stepscope::exposition {

// Reconstructs the directory snapshot from an exporter's protobuf scrape, except for the series
// that the exporter omitted. Returns std::nullopt if the untrusted `scrape` is invalid.
std::optional<DirectorySnapshot> ParseScrape(std::string_view scrape);

}  // namespace stepscope::exposition
