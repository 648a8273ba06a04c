#include "collectors/core/metrics/series_labels.h"

#include <format>

namespace stepscope::metrics {

namespace {

template <typename Number>
std::string FormatDimensions(const std::array<Number, 3>& size) {
  return std::format("{}x{}x{}", size[0], size[1], size[2]);
}

}  // namespace

Series SeriesLabeler::BuildSeries(const SeriesKey& key, const Distribution& distribution) const {
  Series series = MakeLabeledSeries(key);
  distribution.CopyTo(series);
  return series;
}

Series SeriesLabeler::MakeLabeledSeries(const SeriesKey& key) const {
  const auto make_gpu_series = [&](std::initializer_list<LabelPair> labels) {
    Series series = MakeSeries(key.metric, labels);
    SetLabel(series, "UUID", get_uuid_(key.device));
    return series;
  };
  switch (key.metric) {
    case Metric::kPhaseDuration:
      return MakeSeries(key.metric, {{"phase", kPhaseLabels[key.kind]}});
    case Metric::kKernelDuration:
      return MakeKernelSeries(key);
    case Metric::kKernelTime:
      return make_gpu_series(
          {{"category", kCategoryLabels[key.kind]}, {"phase", kPhaseLabels[key.subkind]}});
    case Metric::kOpHostDuration:
      return MakeSeries(key.metric, {{"op", names_.GetText(key.name)}});
    case Metric::kRangeDuration:
      return MakeSeries(key.metric, {{"range", names_.GetText(key.name)}});
    case Metric::kOpStreamDuration:
      return make_gpu_series({{"op", names_.GetText(key.name)}});
    case Metric::kMemcpySize:
    case Metric::kMemcpyDuration:
      return make_gpu_series(
          {{"kind", kCopyKindLabels[key.kind]}, {"host_memory", kHostMemoryLabels[key.subkind]}});
    case Metric::kMemsetSize:
      return make_gpu_series({});
    case Metric::kGpuTime:
      return make_gpu_series({{"state", kGpuStateLabels[key.kind]}});
    case Metric::kCollectiveDuration:
      return make_gpu_series({{"collective", kCollectiveLabels[key.kind]}});
    case Metric::kDroppedRecords:
      return MakeSeries(key.metric, {{"reason", kDropReasonLabels[key.kind]}});
    default:
      return MakeSeries(key.metric, {});
  }
}

Series SeriesLabeler::MakeKernelSeries(const SeriesKey& key) const {
  Series series = MakeSeries(key.metric, {{"UUID", get_uuid_(key.device)},
                                          {"op", names_.GetText(key.name)},
                                          {"category", kCategoryLabels[key.kind]}});
  if (key.variant == 0) return series;
  const auto& [kernel, geometry] = profile_builder_.GetVariant(key.variant);
  SetLabel(series, "kernel", names_.GetText(kernel));
  SetLabel(series, "grid", FormatDimensions(geometry.grid));
  SetLabel(series, "block", FormatDimensions(geometry.block));
  SetLabel(series, "registers", std::to_string(geometry.registers));
  SetLabel(series, "static_shared_bytes", std::to_string(geometry.static_shared_bytes));
  SetLabel(series, "dynamic_shared_bytes", std::to_string(geometry.dynamic_shared_bytes));
  return series;
}

}  // namespace stepscope::metrics
