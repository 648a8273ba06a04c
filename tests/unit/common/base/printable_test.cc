#include "common/base/printable.h"

#include <gtest/gtest.h>

namespace stepscope::inline base {
namespace {

TEST(SanitizeForTerminal, ReplacesControlCharactersAndTruncatesAtACharacter) {
  EXPECT_EQ(SanitizeForTerminal("größe <é>"), "größe <é>");
  EXPECT_EQ(SanitizeForTerminal("größer", 4), "grö…");
  EXPECT_EQ(SanitizeForTerminal("a\x1b[2J\r\x9b"), "a?[2J?\uFFFD");
}

}  // namespace
}  // namespace stepscope::inline base
