#include "exporter/terminal/text_layout.h"

#include <gmock/gmock.h>

namespace stepscope::terminal {
namespace {

using testing::ElementsAre;

TEST(TextLayout, TableOmitsEmptyColumnsAndShowsTheRowCount) {
  TextLayout layout;
  layout.AddTable({"op", "bytes", "calls"}, {{"é", "-", "1"}, {"b", "-", "2"}}, 1);
  EXPECT_THAT(layout.lines(), ElementsAre("", "op (1 of 2)  calls", "é                1"));
}

TEST(TextLayout, WrappedLinesAreIndentedByThePrefix) {
  TextLayout layout(12);
  layout.AddParagraph("one two three", "try  ");
  EXPECT_THAT(layout.lines(), ElementsAre("try  one two", "     three"));
}

}  // namespace
}  // namespace stepscope::terminal
