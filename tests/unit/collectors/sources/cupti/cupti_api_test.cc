#include "collectors/sources/cupti/cupti_api.h"

#include <gmock/gmock.h>

namespace stepscope::cupti {
namespace {

TEST(CuptiFunction, ReturnsFunctionNameAndCode) {
  const CuptiFunction<CUptiResult(CUptiResult)> function{"cuptiExample",
                                                         [](CUptiResult code) { return code; }};
  EXPECT_TRUE(function(CUPTI_SUCCESS).ok());
  EXPECT_EQ(function(CUPTI_ERROR_UNKNOWN).FormatError(), "cuptiExample returned error 999");
}

}  // namespace
}  // namespace stepscope::cupti
