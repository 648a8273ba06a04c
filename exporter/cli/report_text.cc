#include "exporter/cli/report_text.h"

#include <algorithm>
#include <format>

#include "common/base/units.h"
#include "exporter/analysis/findings.h"

namespace stepscope::cli {
namespace {

using Cells = terminal::TextLayout::Cells;

constexpr size_t kTableHeaderLines = 2;  // the blank line and the header
constexpr std::string_view kFullRunNote = " (start-up and pauses included)";

std::optional<double> ComputeRatio(std::optional<double> numerator,
                                   std::optional<double> denominator) {
  return numerator && denominator > 0 ? std::optional(*numerator / *denominator) : std::nullopt;
}

std::string ReplaceEmptyWithDash(const std::string& text) { return text.empty() ? "-" : text; }

void AddOverview(const analysis::JobReport& report, std::string_view gpu_note,
                 terminal::TextLayout& layout) {
  std::optional<double> steps;
  uint32_t restarts = 0;
  for (const analysis::RankReport& rank : report.ranks) {
    steps = std::max(steps, rank.steps);
    restarts = std::max(restarts, rank.restarts);
  }
  std::string totals = steps ? FormatCount(steps) + " steps" : "no steps seen";
  if (restarts != 0) totals += std::format(", {} restart{}", restarts, restarts == 1 ? "" : "s");
  layout.AddParagraph(std::format("{}: {} rank{}, {}", report.training_job, report.ranks.size(),
                                  report.ranks.size() == 1 ? "" : "s", totals),
                      "job     ");
  for (const std::string& notice : report.notices) layout.AddParagraph(notice, "notice  ");
  if (const auto& step = report.step) {
    layout.AddParagraph(
        std::format("median {}, mean {}, p99 {}", FormatSeconds(step->p50_seconds),
                    FormatSeconds(step->mean_seconds), FormatSeconds(step->p99_seconds)),
        "step    ");
    std::string phases;
    for (const analysis::DurationStats& phase : report.phases) {
      phases += std::format("{}{} {}", phases.empty() ? "" : ", ", phase.name,
                            FormatPercent(ComputeRatio(phase.total_seconds, step->total_seconds)));
    }
    if (!phases.empty()) layout.AddParagraph(phases, "phases  ");
  }
  if (const auto& gpu = report.gpu) {
    layout.AddParagraph(
        std::format("compute {}, communication {}, copies {}, idle {}{}",
                    FormatPercent(gpu->compute), FormatPercent(gpu->exposed_communication),
                    FormatPercent(gpu->exposed_memcpy), FormatPercent(gpu->idle), gpu_note),
        "GPU     ");
  }
}

void AddRanks(const analysis::JobReport& report, size_t max_rows, terminal::TextLayout& layout) {
  std::vector<Cells> rows;
  for (const analysis::RankReport& rank : report.ranks) {
    const auto format_fraction = [&](double analysis::GpuFractions::* state) {
      return rank.gpu ? FormatPercent(*rank.gpu.*state) : "-";
    };
    rows.push_back(
        {rank.rank, rank.state, FormatCount(rank.steps),
         rank.step ? FormatSeconds(rank.step->p50_seconds) : "-",
         FormatPercent(rank.data_wait_share), format_fraction(&analysis::GpuFractions::compute),
         format_fraction(&analysis::GpuFractions::exposed_communication),
         format_fraction(&analysis::GpuFractions::exposed_memcpy),
         format_fraction(&analysis::GpuFractions::idle), ReplaceEmptyWithDash(rank.phase),
         FormatSeconds(rank.seconds_since_step),
         FormatPercent(rank.unobserved_seconds > 0
                           ? ComputeRatio(rank.unobserved_seconds,
                                          rank.observed_seconds + rank.unobserved_seconds)
                           : std::nullopt),
         ReplaceEmptyWithDash(rank.gpu_model)});
  }
  layout.AddTable({"rank", "state", "steps", "median", "data", "compute", "comm", "copies", "idle",
                   "phase", "since step", "unobserved", "GPU"},
                  rows, max_rows);
}

void AddRows(const std::string& title, const std::vector<analysis::DurationStats>& entries,
             size_t max_rows, terminal::TextLayout& layout) {
  double total = 0;
  for (const analysis::DurationStats& row : entries) total += row.total_seconds.value_or(0);
  std::vector<Cells> rows;
  for (const analysis::DurationStats& row : entries) {
    const std::optional<double> speed = ComputeRatio(row.bytes, row.total_seconds);
    rows.push_back({row.name, FormatPercent(ComputeRatio(row.total_seconds, total)),
                    FormatSeconds(row.total_seconds), FormatCount(row.calls),
                    FormatBytes(row.bytes), speed ? FormatBytes(speed) + "/s" : "-",
                    FormatSeconds(row.mean_seconds), FormatSeconds(row.p50_seconds),
                    FormatSeconds(row.p99_seconds), FormatSeconds(row.host_seconds)});
  }
  layout.AddTable(
      {title, "share", "total", "calls", "bytes", "speed", "mean", "p50", "p99", "host"}, rows,
      max_rows);
}

void AddTopOps(const analysis::JobReport& report, size_t max_rows, terminal::TextLayout& layout) {
  if (!report.ops.empty()) return AddRows("op", report.ops, max_rows, layout);
  if (!report.categories.empty()) return AddRows("op type", report.categories, max_rows, layout);
  AddRows("op on the host", report.host_ops, max_rows, layout);
}

void AddComparison(const analysis::JobReport& report, size_t max_rows,
                   terminal::TextLayout& layout) {
  if (!report.comparison) return;
  const auto cells = [](const std::string& name, double before, double after) {
    return Cells{name, FormatSeconds(before), FormatSeconds(after),
                 before > 0 ? std::format("{:+.1f}%", (after / before - 1) * 100) : "new"};
  };
  if (const auto before = report.comparison->step_before_seconds; before && report.step) {
    layout.AddTable({"step time", "baseline", "now", "change"},
                    {cells("median", *before, report.step->p50_seconds.value_or(0))});
  }
  std::vector<Cells> rows;
  for (const analysis::OpDelta& op : report.comparison->ops) {
    rows.push_back(cells(op.name, op.before_seconds, op.after_seconds));
  }
  layout.AddTable({"op, per " + report.comparison->per, "baseline", "now", "change"}, rows,
                  max_rows);
}

void AddFindings(const analysis::JobReport& report, terminal::TextLayout& layout) {
  if (report.findings.empty()) {
    layout.AddBlankLine();
    layout.AddParagraph(analysis::CanDiagnose(report)
                            ? "No findings."
                            : "No findings, but too little GPU time was seen to tell.");
  }
  for (const analysis::Finding& finding : report.findings) {
    layout.AddBlankLine();
    layout.AddParagraph(finding.summary + " " + finding.evidence, "finding ");
    layout.AddParagraph(finding.next_step, "try     ");
  }
}

}  // namespace

void AddFullReport(const analysis::JobReport& report, size_t max_rows,
                   terminal::TextLayout& layout) {
  AddOverview(report, kFullRunNote, layout);
  AddRanks(report, SIZE_MAX, layout);
  AddRows("phase", report.phases, SIZE_MAX, layout);
  AddRows("op type", report.categories, max_rows, layout);
  AddRows("op", report.ops, max_rows, layout);
  AddRows("kernel", report.kernels, max_rows, layout);
  AddRows("op on the host", report.host_ops, max_rows, layout);
  AddRows("range", report.ranges, max_rows, layout);
  AddRows("copy, host memory", report.copies, max_rows, layout);
  AddRows("collective", report.collectives, max_rows, layout);
  AddComparison(report, max_rows, layout);
  AddFindings(report, layout);
}

void AddShortReport(const analysis::JobReport& report, terminal::TextLayout& layout) {
  AddOverview(report, kFullRunNote, layout);
  AddTopOps(report, 5, layout);
  AddFindings(report, layout);
}

void AddLiveReport(const analysis::JobReport& report, size_t height, terminal::TextLayout& layout) {
  AddOverview(report, "", layout);
  for (const analysis::Finding& finding : report.findings) {
    layout.AddParagraph(finding.summary, "finding ");
  }
  const auto rows_left = [&] {
    return height - std::min(height, layout.lines().size() + kTableHeaderLines);
  };
  constexpr size_t kRanksPerNode = 8;
  AddRanks(report, std::max(rows_left() / 2, std::min(rows_left(), kRanksPerNode)), layout);
  AddRows("copy, host memory", report.copies, rows_left() / 4, layout);
  AddRows("collective", report.collectives, rows_left() / 6, layout);
  AddTopOps(report, rows_left(), layout);
}

}  // namespace stepscope::cli
