#include "config/settings.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "common/model/histogram_buckets.h"
#include "config/yaml_file.h"

namespace stepscope::config {
namespace {

constexpr size_t kMaxBounds = 64;
constexpr size_t kMaxConstantLabels = 16;
constexpr std::string_view kMetricPrefix = "stepscope_";

void ReadCollectors(const YamlNode& node, CollectorConfig& collector) {
  const auto make_reader = [](bool& enabled) {
    return [&enabled](const YamlNode& value) { enabled = value.ParseScalar(ParseBool); };
  };
  node.ReadKeys({{"cupti", make_reader(collector.cupti)},
                 {"torch", make_reader(collector.torch)},
                 {"nvtx", make_reader(collector.nvtx)}});
}

auto MakeTextReader(std::string& text) {
  return [&text](const YamlNode& node) { text = node.ParseScalar(ParseLabelValue); };
}

void ReadMarkers(const YamlNode& node, Markers& markers) {
  node.ReadKeys({{"step_start", MakeTextReader(markers.step_start)},
                 {"forward_start", MakeTextReader(markers.forward_start)},
                 {"backward_start", MakeTextReader(markers.backward_start)},
                 {"step_end", MakeTextReader(markers.step_end)}});
}

Collection ReadCollection(const YamlNode& node) {
  // Tools that follow YAML 1.1, Helm among them, rewrite a bare `off` as `false`.
  if (NormalizeKeyword(node.GetScalar()) == "false") return Collection::kOff;
  return node.ParseChoice<Collection>({{"off", Collection::kOff},
                                       {"host", Collection::kHost},
                                       {"gpu", Collection::kGpu},
                                       {"all", Collection::kAll}});
}

Detail ReadDetail(const YamlNode& node) {
  return node.ParseChoice<Detail>(
      {{"category", Detail::kCategory}, {"op", Detail::kOp}, {"kernel", Detail::kKernel}});
}

OpEvents ReadOpEvents(const YamlNode& node) {
  const std::string keyword = NormalizeKeyword(node.GetScalar());
  if (keyword == "off" || keyword == "false") return OpEvents::kOff;
  return node.ParseChoice<OpEvents>({{"auto", OpEvents::kAuto},
                                     {"always", OpEvents::kAlways},
                                     {"never", OpEvents::kOff},
                                     {"synchronous", OpEvents::kSynchronous}});
}

PerOpRanks ReadPerOpRanks(const YamlNode& node) {
  using Rule = PerOpRanks::Rule;
  if (node.kind != YamlNode::Kind::kList) {
    return {node.ParseChoice<Rule>(
        {{"first_on_node", Rule::kFirstOnNode}, {"all", Rule::kAll}, {"none", Rule::kListed}})};
  }
  PerOpRanks ranks{Rule::kListed};
  for (const YamlNode& rank : node.GetItems()) {
    ranks.listed.insert(std::to_string(rank.ParseScalar(ParseCount, 0, INT32_MAX)));
  }
  return ranks;
}

const MetricInfo& FindHistogram(const YamlNode& entry) {
  std::vector<const MetricInfo*> histograms;
  std::vector<std::string_view> names;
  const size_t prefix_length = entry.key.starts_with(kMetricPrefix) ? 0 : kMetricPrefix.size();
  for (const MetricInfo& row : GetMetricTable()) {
    if (row.type != MetricType::kHistogram) continue;
    histograms.push_back(&row);
    names.push_back(row.name.substr(prefix_length));
  }
  return *histograms[entry.FindChoice("histogram", entry.key, names)];
}

std::vector<double> ReadBounds(const YamlNode& node, const MetricInfo& metric) {
  if (node.GetItems().empty() || node.GetItems().size() > kMaxBounds) {
    node.ThrowError("expected a list of 1 to " + std::to_string(kMaxBounds) + " bounds");
  }
  std::vector<double> bounds;
  for (const YamlNode& item : node.GetItems()) {
    const double bound =
        item.ParseScalar(metric.name.ends_with("_bytes") ? ParseBytes : ParseSeconds);
    if (bound <= GetBucketUpperBound(kMinBucket) || bound >= GetBucketUpperBound(kMaxBucket - 1)) {
      item.ThrowError("a bound must be above 0 and below 1e19, not " + QuoteValue(item.text));
    }
    if (!bounds.empty() && bound <= bounds.back()) {
      item.ThrowError("bounds must be increasing, and " + QuoteValue(item.text) + " does not");
    }
    bounds.push_back(bound);
  }
  return bounds;
}

void ReadBuckets(const YamlNode& node, Settings& settings) {
  for (const YamlNode& entry : node.GetEntries()) {
    const MetricInfo& metric = FindHistogram(entry);
    if (!settings.buckets.emplace(metric.id, ReadBounds(entry, metric)).second) {
      entry.ThrowError("this histogram's buckets are already set");
    }
    if (metric.id == Metric::kCustomDistribution) {
      settings.collector.distribution_bounds = settings.buckets.at(metric.id);
    }
  }
}

void CheckLabelName(const YamlNode& entry) {
  constexpr std::array kStepscopeLabels = {"training_job", "rank", "le", "quantile"};
  constexpr std::array kPrometheusLabels = {"job", "instance", "pod", "namespace", "node"};
  const std::string& name = entry.key;
  const auto contains_name = [&](const auto& names) { return std::ranges::count(names, name) > 0; };
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || !std::ranges::all_of(name, allowed) || std::isdigit(name[0]) != 0) {
    entry.ThrowError(
        "a label's name has only letters, digits and _, and does not start with a digit");
  }
  if (name.starts_with("__") || contains_name(kPrometheusLabels)) {
    entry.ThrowError("this label is reserved for Prometheus");
  }
  if (contains_name(kStepscopeLabels) ||
      std::ranges::any_of(GetMetricTable(), contains_name, &MetricInfo::labels)) {
    entry.ThrowError("this label is reserved for stepscope's own use");
  }
}

void ReadLabels(const YamlNode& node, Settings& settings) {
  if (node.GetEntries().size() > kMaxConstantLabels) {
    node.ThrowError("expected at most " + std::to_string(kMaxConstantLabels) + " labels");
  }
  for (const YamlNode& entry : node.GetEntries()) {
    CheckLabelName(entry);
    settings.labels[entry.key] = entry.ParseScalar(ParseLabelValue);
  }
}

}  // namespace

Settings ResolveSettings(const std::string& yaml, const std::string& file,
                         const FlagOverrides& overrides) {
  Settings settings;
  CollectorConfig& collector = settings.collector;
  using Node = const YamlNode&;
  ParseYaml(yaml, file)
      .ReadKeys({
          {"training_job", MakeTextReader(collector.training_job)},
          {"overhead_budget",
           [&](Node value) { collector.overhead_budget = value.ParseScalar(ParseFraction); }},
          {"collection", [&](Node value) { collector.collection = ReadCollection(value); }},
          {"collectors", [&](Node value) { ReadCollectors(value, collector); }},
          {"detail", [&](Node value) { collector.detail = ReadDetail(value); }},
          {"op_events", [&](Node value) { collector.op_events = ReadOpEvents(value); }},
          {"max_op_series",
           [&](Node value) {
             collector.max_op_series = value.ParseScalar(ParseCount, 1, kMaxOpSeries);
           }},
          {"markers", [&](Node value) { ReadMarkers(value, collector.markers); }},
          {"per_op_ranks", [&](Node value) { settings.per_op_ranks = ReadPerOpRanks(value); }},
          {"buckets", [&](Node value) { ReadBuckets(value, settings); }},
          {"labels", [&](Node value) { ReadLabels(value, settings); }},
          {"final_scrape_wait",
           [&](Node value) { settings.final_scrape_wait = value.ParseScalar(ParseDuration); }},
          {"keep_ended",
           [&](Node value) { settings.keep_ended = value.ParseScalar(ParseDuration); }},
      });
  collector.training_job = overrides.training_job.value_or(collector.training_job);
  collector.overhead_budget = overrides.overhead_budget.value_or(collector.overhead_budget);
  settings.final_scrape_wait = overrides.final_scrape_wait.value_or(settings.final_scrape_wait);
  return settings;
}

}  // namespace stepscope::config
