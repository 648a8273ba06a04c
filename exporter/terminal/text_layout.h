// Lays out paragraphs and tables for a given width, and sanitizes their text for a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace stepscope::terminal {

inline constexpr size_t kDefaultLayoutWidth = 100;

class TextLayout {
 public:
  using Cells = std::vector<std::string>;

  explicit TextLayout(size_t width = kDefaultLayoutWidth) : width_(width) {}

  // Wraps at spaces. Continuation lines are indented by the length of `prefix`.
  void AddParagraph(std::string_view text, const std::string& prefix = "");

  void AddBlankLine() { lines_.emplace_back(); }

  // Adds a blank line and the table. Omits a table with no rows, columns that contain only "-", and
  // rows beyond `max_rows`. To fit the width, truncates the first column and then drops the last
  // columns.
  void AddTable(const Cells& header, std::vector<Cells> rows, size_t max_rows = SIZE_MAX);

  const std::vector<std::string>& lines() const { return lines_; }
  std::string RenderText() const;

 private:
  size_t width_;
  std::vector<std::string> lines_;
};

}  // namespace stepscope::terminal
