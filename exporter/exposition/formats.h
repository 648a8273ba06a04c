// The two formats of a scrape.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "exporter/exposition/families.h"

namespace stepscope::exposition {

inline constexpr std::string_view kTextContentType = "text/plain; version=0.0.4; charset=utf-8";
inline constexpr std::string_view kProtobufContentType =
    "application/vnd.google.protobuf; proto=io.prometheus.client.MetricFamily; encoding=delimited";

// Histograms are classic.
std::string SerializeText(std::span<const Family> families);

// Histograms are both native and classic, so that the scraper can use either.
std::string SerializeProtobuf(std::span<const Family> families);

}  // namespace stepscope::exposition
