// Converts a segment's high-resolution histograms to classic buckets.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/model/snapshot.h"

namespace stepscope::exposition {

std::vector<double> GetClassicBounds(PowersOfTwo powers);

// Returns the cumulative count at each of the ascending `bounds`, followed by the total. A power of
// two is exact, and so is a bound that the series's BoundExcess covers. Any other bound is rounded
// to the scale: to the nearest bound for durations, and up for sizes and custom values, which can
// equal it.
std::vector<uint64_t> ComputeCumulativeCounts(const Series& histogram,
                                              std::span<const double> bounds);

}  // namespace stepscope::exposition
