#include "exporter/terminal/text_layout.h"

#include <algorithm>
#include <format>
#include <numeric>
#include <sstream>

#include "common/base/printable.h"

namespace stepscope::terminal {
namespace {

constexpr size_t kColumnGap = 2;
constexpr size_t kMinNameWidth = 24;

std::string PadRight(std::string_view text, size_t width) {
#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE < 14
  // GCC 13's std::format measures the width in bytes, so add the UTF-8 continuation bytes.
  width += std::ranges::count_if(text, [](unsigned char c) { return (c & 0xc0) == 0x80; });
#endif
  return std::format("{:<{}}", text, width);
}

// A width of 0 hides the column. `rows` starts with the header.
std::vector<size_t> ComputeColumnWidths(const std::vector<TextLayout::Cells>& rows,
                                        size_t max_width) {
  std::vector<size_t> widths(rows.front().size());
  for (size_t column = 0; column < widths.size(); ++column) {
    const auto unmeasured = [&](const TextLayout::Cells& row) { return row[column] == "-"; };
    if (column > 0 && std::all_of(rows.begin() + 1, rows.end(), unmeasured)) continue;
    for (const TextLayout::Cells& row : rows) {
      widths[column] = std::max(widths[column], row[column].size() + (column > 0 ? kColumnGap : 0));
    }
  }
  const auto value_columns_width = [&] {
    return std::accumulate(widths.begin() + 1, widths.end(), size_t{0});
  };
  while (widths.size() > 1 &&
         std::min(widths[0], kMinNameWidth) + value_columns_width() > max_width) {
    widths.pop_back();
  }
  widths[0] = std::min(widths[0], max_width - value_columns_width());
  return widths;
}

}  // namespace

void TextLayout::AddParagraph(std::string_view text, const std::string& prefix) {
  std::istringstream words(SanitizeForTerminal(text));
  std::string line = prefix;
  for (std::string word; words >> word;) {
    if (line.size() > prefix.size() && line.size() + 1 + word.size() > width_) {
      lines_.push_back(line);
      line.assign(prefix.size(), ' ');
    }
    line += (line.size() > prefix.size() ? " " : "") + word;
  }
  lines_.push_back(line);
}

void TextLayout::AddTable(const Cells& header, std::vector<Cells> rows, size_t max_rows) {
  if (rows.empty() || max_rows == 0) return;
  const size_t row_count = rows.size();
  rows.resize(std::min(row_count, max_rows));
  rows.insert(rows.begin(), header);
  if (row_count > max_rows) rows[0][0] += std::format(" ({} of {})", max_rows, row_count);
  const std::vector<size_t> widths = ComputeColumnWidths(rows, width_);
  AddBlankLine();
  for (const Cells& row : rows) {
    std::string line = PadRight(SanitizeForTerminal(row[0], widths[0]), widths[0]);
    for (size_t column = 1; column < widths.size(); ++column) {
      if (widths[column] > 0) {
        line += std::format("{:>{}}", SanitizeForTerminal(row[column]), widths[column]);
      }
    }
    lines_.push_back(line);
  }
}

std::string TextLayout::RenderText() const {
  std::string text;
  for (const std::string& line : lines_) text.append(line).append("\n");
  return text;
}

}  // namespace stepscope::terminal
