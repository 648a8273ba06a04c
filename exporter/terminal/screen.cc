#include "exporter/terminal/screen.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>

namespace stepscope::terminal {
namespace {

// The alternate screen, with no cursor and no wrapping of long lines.
constexpr const char* kEnter = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr const char* kLeave = "\x1b[?7h\x1b[?25h\x1b[?1049l";
constexpr const char* kClearLine = "\x1b[2K";

}  // namespace

std::optional<TerminalSize> GetTerminalSize() {
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  if (size.ws_col == 0 || size.ws_row == 0) return TerminalSize{};
  return TerminalSize{size.ws_col, size.ws_row};
}

TextLayout MakeStdoutLayout() {
  const std::optional<TerminalSize> size = GetTerminalSize();
  return size ? TextLayout(size->columns) : TextLayout();
}

Screen::Screen() {
  if (termios mode{}; tcgetattr(STDIN_FILENO, &mode) == 0) {
    original_ = mode;
    mode.c_lflag &= ~(ICANON | ECHO);
    mode.c_cc[VMIN] = mode.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  }
  std::cout << kEnter << std::flush;
}

Screen::~Screen() {
  std::cout << kLeave << std::flush;
  if (original_) tcsetattr(STDIN_FILENO, TCSANOW, &*original_);
}

void Screen::DrawLayout(const TextLayout& layout, size_t rows) const {
  std::string frame;
  for (size_t row = 0; row < rows; ++row) {
    frame += "\x1b[" + std::to_string(row + 1) + "H" + kClearLine;
    if (row < layout.lines().size()) frame += layout.lines()[row];
  }
  std::cout << frame << std::flush;
}

std::optional<char> Screen::ReadKey() const {
  char key = 0;
  return original_ && read(STDIN_FILENO, &key, 1) == 1 ? std::optional(key) : std::nullopt;
}

}  // namespace stepscope::terminal
