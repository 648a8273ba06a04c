#include "common/base/printable.h"

#include <utf8cpp/utf8/unchecked.h>

#include <algorithm>
#include <iterator>

namespace stepscope::inline base {
namespace {

bool IsControlCharacter(char32_t c) {
  const bool reorders_text = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || reorders_text;
}

}  // namespace

std::string SanitizeForTerminal(std::string_view text, size_t width) {
  std::string valid;
  utf8::unchecked::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  std::u32string characters;
  utf8::unchecked::utf8to32(valid.begin(), valid.end(), std::back_inserter(characters));
  std::ranges::replace_if(characters, IsControlCharacter, U'?');
  if (characters.size() > width) {
    characters.resize(std::max<size_t>(width, 1));
    characters.back() = U'…';
  }
  std::string printable;
  utf8::unchecked::utf32to8(characters.begin(), characters.end(), std::back_inserter(printable));
  return printable;
}

}  // namespace stepscope::inline base
