#include <prometheus/text_serializer.h>

#include <sstream>

#include "exporter/exposition/classic_buckets.h"
#include "exporter/exposition/formats.h"

namespace stepscope::exposition {
namespace {

prometheus::MetricType ToPrometheusType(MetricType type) {
  if (type == MetricType::kCounter) return prometheus::MetricType::Counter;
  if (type == MetricType::kGauge) return prometheus::MetricType::Gauge;
  return prometheus::MetricType::Histogram;
}

prometheus::ClientMetric ToClientMetric(const Sample& sample, std::span<const double> bounds) {
  prometheus::ClientMetric metric;
  metric.label.reserve(sample.labels.size());
  for (const auto& [name, value] : sample.labels) {
    metric.label.push_back({std::string(name), std::string(value)});
  }
  metric.counter.value = metric.gauge.value = metric.histogram.sample_sum = sample.value;
  if (sample.histogram != nullptr) {
    const std::vector<uint64_t> counts = ComputeCumulativeCounts(*sample.histogram, bounds);
    for (size_t i = 0; i < bounds.size(); ++i) {
      metric.histogram.bucket.push_back({counts[i], bounds[i]});
    }
    metric.histogram.sample_count = counts.back();
  }
  return metric;
}

}  // namespace

std::string SerializeText(std::span<const Family> families) {
  std::ostringstream out;
  // Converts one family at a time to bound the memory of the copy.
  std::vector<prometheus::MetricFamily> converted(1);
  for (const Family& family : families) {
    converted[0] = {std::string(family.name), std::string(family.help),
                    ToPrometheusType(family.type)};
    for (const Sample& sample : family.samples) {
      converted[0].metric.push_back(ToClientMetric(sample, family.bounds));
    }
    prometheus::TextSerializer().Serialize(out, converted);
  }
  return std::move(out).str();
}

}  // namespace stepscope::exposition
