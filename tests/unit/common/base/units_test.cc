#include "common/base/units.h"

#include <gtest/gtest.h>

namespace stepscope::inline base {
namespace {

TEST(Units, FormatThreeSignificantDigits) {
  EXPECT_EQ(FormatSeconds(4.5e-6), "4.50 us");
  EXPECT_EQ(FormatSeconds(0.99999), "1.00 s");
  EXPECT_EQ(FormatSeconds(86400), "86400 s");
  EXPECT_EQ(FormatBytes(512), "512 B");
  EXPECT_EQ(FormatBytes(25.04e9), "25.0 GB");
  EXPECT_EQ(FormatPercent(std::nullopt), "-");
}

}  // namespace
}  // namespace stepscope::inline base
