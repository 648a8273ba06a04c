// The contents of a scrape, independent of the exposition format.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "common/model/process.h"
#include "config/settings.h"

namespace stepscope::exposition {

inline constexpr std::string_view kSkippedFilesMetric = "stepscope_exporter_skipped_files";

struct Label {
  std::string_view name;
  std::string_view value;
};

struct Sample {
  std::vector<Label> labels;
  double value = 0;                   // for a histogram, its sum
  const Series* histogram = nullptr;  // histograms only
};

struct Family {
  std::string_view name;
  MetricType type{};
  std::string_view help;
  std::vector<Sample> samples;
  std::vector<double> bounds;  // of a histogram's classic buckets
};

// Returns the job's metrics followed by the exporter's own. The result points into `contents` and
// `settings`.
std::vector<Family> BuildFamilies(const DirectorySnapshot& contents,
                                  const config::Settings& settings, bool last_reload_successful);

}  // namespace stepscope::exposition
