// Prints the tables of docs/metrics.md from the metric table.
#include <iostream>
#include <set>

#include "exporter/exposition/families.h"

namespace stepscope {
namespace {

std::string_view GetTypeName(MetricType type) {
  if (type == MetricType::kCounter) return "counter";
  return type == MetricType::kGauge ? "gauge" : "histogram";
}

void PrintHeader(std::string_view title, std::string_view labels) {
  std::cout << "\n## " << title << "\n\n| metric | type | " << labels << " | meaning |\n"
            << "|---|---|---|---|\n";
}

template <typename Labels>
void PrintRow(std::string_view name, MetricType type, const Labels& labels, std::string_view help) {
  std::cout << "| `" << name << "` | " << GetTypeName(type) << " | ";
  std::string_view separator;
  for (const std::string_view label : labels) {
    std::cout << separator << '`' << label << '`';
    separator = ", ";
  }
  std::cout << " | " << help << " |\n";
}

void PrintJobMetrics(std::string_view title, bool per_op) {
  PrintHeader(title, "further labels");
  for (const MetricInfo& row : GetMetricTable()) {
    if ((row.origin == Origin::kPerOp) == per_op) {
      PrintRow(row.name, row.type, row.labels, row.help);
    }
  }
}

void PrintExporterMetrics() {
  PrintHeader("From the exporter", "labels");
  for (const exposition::Family& family : exposition::BuildFamilies({}, {}, true)) {
    std::set<std::string_view> labels;
    for (const exposition::Label& label : family.samples.front().labels) labels.insert(label.name);
    PrintRow(family.name, family.type, labels, family.help);
  }
}

void PrintBuckets() {
  std::cout << "\n## Default classic buckets\n\n| histogram | first bound | last | factor |\n"
            << "|---|---|---|---|\n";
  for (const MetricInfo& row : GetMetricTable()) {
    if (row.type != MetricType::kHistogram) continue;
    std::cout << "| `" << row.name << "` | 2^" << row.buckets.first << " | 2^" << row.buckets.last
              << " | " << (1 << row.buckets.stride) << " |\n";
  }
}

}  // namespace
}  // namespace stepscope

int main() {
  stepscope::PrintJobMetrics("From every rank", false);
  stepscope::PrintJobMetrics("From the ranks that `per_op_ranks` chooses", true);
  stepscope::PrintExporterMetrics();
  stepscope::PrintBuckets();
}
