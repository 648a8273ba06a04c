#include <algorithm>
#include <format>
#include <iostream>

#include "exporter/analysis/comparison.h"
#include "exporter/analysis/report_json.h"
#include "exporter/analysis/summary.h"
#include "exporter/cli/commands.h"
#include "exporter/cli/report_text.h"
#include "exporter/terminal/screen.h"

namespace stepscope::cli {
namespace {

std::vector<analysis::JobReport> CollectReports(const analysis::JobLocator& locator,
                                                const std::string& saved_file) {
  std::vector<analysis::JobReport> reports;
  if (saved_file.empty()) {
    for (const store::Job& job : analysis::ReadJobs(locator).jobs) {
      reports.push_back(analysis::SummarizeJob(job));
    }
    if (reports.empty()) throw std::runtime_error(kNoJobMessage);
    return reports;
  }
  for (analysis::JobReport& job : analysis::LoadReport(saved_file)) {
    if (job.training_job == locator.job.value_or(job.training_job)) {
      reports.push_back(std::move(job));
    }
  }
  if (reports.empty())
    throw std::runtime_error(std::format("{} contains no job{}", saved_file,
                                         locator.job ? " named " + *locator.job : ""));
  return reports;
}

const analysis::JobReport& FindBaseline(const std::string& job,
                                        const std::vector<analysis::JobReport>& baselines) {
  if (baselines.size() == 1) return baselines.front();
  const auto match = std::ranges::find(baselines, job, &analysis::JobReport::training_job);
  if (match == baselines.end()) throw std::runtime_error("the baseline has no job named " + job);
  return *match;
}

}  // namespace

int ExecuteReport(const analysis::JobLocator& locator, const ReportOptions& options) {
  std::vector<analysis::JobReport> reports = CollectReports(locator, options.saved_file);
  if (!options.baseline_file.empty()) {
    const std::vector<analysis::JobReport> baselines = analysis::LoadReport(options.baseline_file);
    for (analysis::JobReport& job : reports) {
      analysis::CompareWithBaseline(FindBaseline(job.training_job, baselines), job);
    }
  }
  terminal::TextLayout layout = terminal::MakeStdoutLayout();
  for (const analysis::JobReport& job : reports) {
    if (!layout.lines().empty()) layout.AddBlankLine();
    AddFullReport(job, options.max_rows, layout);
  }
  std::cout << (options.format == "json" ? analysis::SerializeReport(reports) : layout.RenderText())
            << std::flush;
  if (!std::cout) {
    throw std::system_error(errno, std::generic_category(), "cannot write the report");
  }
  return 0;
}

}  // namespace stepscope::cli
