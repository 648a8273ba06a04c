#include "common/model/snapshot.h"

#include <algorithm>

namespace stepscope::inline model {
namespace {

// Returns the label count, which is out of range, if `metric` has no such label.
size_t FindLabelIndex(Metric metric, std::string_view name) {
  const std::vector<std::string_view>& names = GetMetricInfo(metric).labels;
  return std::ranges::find(names, name) - names.begin();
}

}  // namespace

Series MakeSeries(Metric metric, std::initializer_list<LabelPair> labels, double value) {
  Series series{metric, std::vector<std::string>(GetMetricInfo(metric).labels.size()), value};
  for (const auto& [name, label_value] : labels) SetLabel(series, name, label_value);
  return series;
}

void SetLabel(Series& series, std::string_view name, std::string_view value) {
  series.labels.at(FindLabelIndex(series.metric, name)) = value;
}

const std::string& GetLabel(const Series& series, std::string_view name) {
  return series.labels.at(FindLabelIndex(series.metric, name));
}

}  // namespace stepscope::inline model
