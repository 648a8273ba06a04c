#include "collectors/core/types/name_table.h"

#include <gtest/gtest.h>

namespace stepscope {
namespace {

TEST(NameTable, SizeIsBounded) {
  NameTable names;
  for (size_t i = 0; i < NameTable::kMaxNames; ++i) names.Intern(std::to_string(i));
  EXPECT_EQ(names.Intern("new"), kOtherName);
  EXPECT_EQ(names.GetText(names.Intern("17")), "17");
  EXPECT_EQ(names.overflow_count(), 3);
}

TEST(NameTable, MarkerInAFullTableMatchesOnlyItsOwnName) {
  NameTable names;
  for (size_t i = 0; i < NameTable::kMaxNames; ++i) names.Intern(std::to_string(i));
  const NameId marker = names.InternMarker("update");
  EXPECT_EQ(names.InternRangeName("update"), marker);
  EXPECT_NE(names.InternRangeName("new"), marker);
  EXPECT_NE(names.InternMarker("other"), kOtherName);
}

TEST(NameTable, MarkerMatchesANumberExactlyOrAsN) {
  NameTable names;
  const NameId exact = names.InternMarker("encoder.0");
  const NameId pattern = names.InternMarker("update N");
  for (int i = 0; i < 50; ++i) {
    EXPECT_EQ(names.InternRangeName("encoder." + std::to_string(i)) == exact, i == 0);
    EXPECT_EQ(names.InternRangeName("update " + std::to_string(i)), pattern);
  }
  EXPECT_EQ(names.InternRangeName("encoder.0"), exact);
  EXPECT_EQ(names.InternMarker("step 1"), names.InternRangeName("step 2"));
}

}  // namespace
}  // namespace stepscope
