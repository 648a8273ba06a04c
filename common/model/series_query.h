// PromQL-like queries on snapshots.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/model/process.h"

namespace stepscope::inline model {

// Equivalent to PromQL's `sum by (labels)`. Each key is the label values joined by ", ".
std::map<std::string, Series> SumBy(std::span<const Process> processes, Metric metric,
                                    std::initializer_list<std::string_view> labels);

// Returns the sum of all series of `metric`, or std::nullopt if there are none.
std::optional<Series> SumSeries(std::span<const Process> processes, Metric metric);

double GetSampleCount(const Series& histogram);

// The relative error is at most 2.2%. `histogram` must not be empty.
double EstimateQuantile(const Series& histogram, double quantile);

}  // namespace stepscope::inline model
