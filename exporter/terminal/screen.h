#pragma once

#include <termios.h>

#include <cstddef>
#include <optional>

#include "exporter/terminal/text_layout.h"

namespace stepscope::terminal {

struct TerminalSize {
  size_t columns = 80;
  size_t rows = 24;
};

// Returns the size of stdout's terminal, or std::nullopt if stdout is not a terminal.
std::optional<TerminalSize> GetTerminalSize();

// Returns a layout with the width of stdout's terminal, or the default width.
TextLayout MakeStdoutLayout();

// Switches the terminal to the alternate screen and unbuffered input, and restores it on
// destruction.
class Screen {
 public:
  Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;
  ~Screen();

  void DrawLayout(const TextLayout& layout, size_t rows) const;

  // Returns std::nullopt if no key is pending. Never blocks.
  std::optional<char> ReadKey() const;

 private:
  std::optional<termios> original_;  // std::nullopt if stdin is not a terminal
};

}  // namespace stepscope::terminal
