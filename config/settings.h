// Everything that the configuration file sets. example.yaml describes each key.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/model/collector_config.h"
#include "common/model/metric_table.h"

namespace stepscope::config {

// The ranks that export the metrics of Origin::kPerOp.
struct PerOpRanks {
  enum class Rule : uint8_t { kFirstOnNode, kAll, kListed };
  Rule rule = Rule::kFirstOnNode;
  std::set<std::string> listed;
  bool operator==(const PerOpRanks&) const = default;
};

struct Settings {
  CollectorConfig collector;
  PerOpRanks per_op_ranks;
  std::map<Metric, std::vector<double>> buckets;  // ascending; overrides the metric table
  std::map<std::string, std::string> labels;      // added to every job series
  std::chrono::milliseconds final_scrape_wait = std::chrono::seconds(70);
  std::chrono::milliseconds keep_ended = std::chrono::minutes(15);
  bool operator==(const Settings&) const = default;
};

// The settings that flags and environment variables have set. They take precedence over the file.
struct FlagOverrides {
  std::optional<std::string> training_job;
  std::optional<double> overhead_budget;
  std::optional<std::chrono::milliseconds> final_scrape_wait;
};

// Returns the effective settings: the defaults, overridden by `yaml` and then by `overrides`.
// Throws a ConfigError that names `file`, the line and the key.
Settings ResolveSettings(const std::string& yaml, const std::string& file,
                         const FlagOverrides& overrides = {});

}  // namespace stepscope::config
