// Renders a job's report as text, at three levels of detail.
#pragma once

#include <cstddef>

#include "exporter/analysis/report.h"
#include "exporter/terminal/text_layout.h"

namespace stepscope::cli {

// Adds every table, each with at most `max_rows` rows.
void AddFullReport(const analysis::JobReport& report, size_t max_rows,
                   terminal::TextLayout& layout);

// Adds a summary of about a dozen lines, for the end of a run.
void AddShortReport(const analysis::JobReport& report, terminal::TextLayout& layout);

// Adds as many rows as fit within `height` lines.
void AddLiveReport(const analysis::JobReport& report, size_t height, terminal::TextLayout& layout);

}  // namespace stepscope::cli
