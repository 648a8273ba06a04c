#include "exporter/exposition/families.h"

#include <algorithm>

#include "exporter/exposition/classic_buckets.h"

namespace stepscope::exposition {
namespace {

bool ExportsPerOp(const Process& process, const config::PerOpRanks& ranks) {
  using enum config::PerOpRanks::Rule;
  if (ranks.rule == kListed) return ranks.listed.contains(GetBaseRank(process));
  return ranks.rule == kAll || process.snapshot.local_rank == 0;
}

std::vector<Label> BuildLabels(const Process& process, const config::Settings& settings,
                               const MetricInfo& row, std::span<const std::string> values) {
  std::vector<Label> labels;
  labels.reserve(2 + values.size() + settings.labels.size());
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) labels.push_back({name, value});
  };
  add("training_job", process.snapshot.training_job);
  add("rank", process.rank);
  for (size_t i = 0; i < values.size(); ++i) add(row.labels[i], values[i]);
  for (const auto& [name, value] : settings.labels) add(name, value);
  return labels;
}

// `families` has one element per row of the metric table.
void AddProcess(const Process& process, const config::Settings& settings,
                std::vector<Family>& families) {
  const auto add = [&](Metric metric, double value, std::span<const std::string> labels = {},
                       const Series* histogram = nullptr) {
    families[static_cast<size_t>(metric)].samples.push_back(
        {BuildLabels(process, settings, GetMetricInfo(metric), labels), value, histogram});
  };
  add(Metric::kProcessUp, process.alive ? 1 : 0);
  add(Metric::kLastUpdateTimestamp, static_cast<double>(process.snapshot.updated_unix_ns) / 1e9);

  const bool per_op = ExportsPerOp(process, settings.per_op_ranks);
  for (const Series& series : process.snapshot.series) {
    const MetricInfo& row = GetMetricInfo(series.metric);
    if (row.origin == Origin::kPerOp && !per_op) continue;
    if (row.id == Metric::kPhaseActive && !process.alive) continue;
    add(row.id, series.value, series.labels,
        row.type == MetricType::kHistogram ? &series : nullptr);
  }
}

void AddExporterFamilies(const DirectorySnapshot& contents, bool last_reload_successful,
                         std::vector<Family>& families) {
  const auto add = [&](std::string_view name, std::string_view help, std::vector<Sample> samples) {
    families.push_back({name, MetricType::kGauge, help, std::move(samples)});
  };
  const auto writers = std::ranges::count(contents.processes, true, &Process::alive);
  add("stepscope_exporter_writers", "Training processes that are alive and publishing.",
      {{{}, static_cast<double>(writers)}});

  std::vector<Sample> skipped;
  skipped.reserve(kSkipReasonNames.size());
  for (size_t i = 0; i < kSkipReasonNames.size(); ++i) {
    skipped.push_back(
        {{{"reason", kSkipReasonNames[i]}}, static_cast<double>(contents.skipped[i])});
  }
  add(kSkippedFilesMetric, "Segment files that this scrape had to leave out.", std::move(skipped));

  add("stepscope_exporter_config_last_reload_successful",
      "1 if the configuration file is in force, 0 if it was refused and older settings still are.",
      {{{}, last_reload_successful ? 1.0 : 0.0}});
  add("stepscope_exporter_build_info", "Always 1. The label gives the exporter's version.",
      {{{{"version", STEPSCOPE_VERSION}}, 1}});
}

}  // namespace

std::vector<Family> BuildFamilies(const DirectorySnapshot& contents,
                                  const config::Settings& settings, bool last_reload_successful) {
  std::vector<Family> families;
  for (const MetricInfo& row : GetMetricTable()) {
    const auto custom_bounds = settings.buckets.find(row.id);
    families.push_back({row.name,
                        row.type,
                        row.help,
                        {},
                        custom_bounds == settings.buckets.end() ? GetClassicBounds(row.buckets)
                                                                : custom_bounds->second});
  }
  for (const Process& process : contents.processes) AddProcess(process, settings, families);
  std::erase_if(families, [](const Family& family) { return family.samples.empty(); });
  AddExporterFamilies(contents, last_reload_successful, families);
  return families;
}

}  // namespace stepscope::exposition
