#include "config/values.h"

#include <gmock/gmock.h>

namespace stepscope::config {
namespace {

TEST(ParseSeconds, AcceptsPrometheusDurations) {
  const std::pair<const char*, double> cases[] = {
      {"1h30m", 5400}, {"1h 30m", 5400}, {"1d", 86400}, {"1w2d", 777600}, {"1m0.5s", 60.5},
      {"5s ", 5},      {" 5", 5},        {"5e-1", 0.5}, {"70ms", 0.07},   {"1y", 31536000}};
  for (const auto& [text, seconds] : cases) EXPECT_EQ(ParseSeconds(text), seconds) << text;
}

TEST(ParseSeconds, RejectsTermsWithoutAValidUnit) {
  for (const char* text : {"", " ", "1h30", "1 000ms", "1,5s", "1h-5m", "h", "1M", "1:30", "inf"}) {
    EXPECT_THROW(ParseSeconds(text), ConfigError) << text;
  }
}

TEST(ParseFraction, RequiresAPercentSignAboveOneTenth) {
  EXPECT_EQ(ParseFraction("0.1"), 0.1);
  EXPECT_EQ(ParseFraction("50% "), 0.5);
  EXPECT_THAT([] { ParseFraction("0.5"); },
              testing::ThrowsMessage<ConfigError>(testing::HasSubstr("as in 0.5% or 50%")));
  EXPECT_THROW(ParseFraction("1"), ConfigError);
}

TEST(ParseLogLevel, IgnoresCaseAndWhitespace) {
  EXPECT_EQ(ParseLogLevel("INFO"), LogLevel::kInfo);
  EXPECT_EQ(ParseLogLevel("warning"), LogLevel::kWarn);
  EXPECT_EQ(ParseLogLevel("Debug \r"), LogLevel::kDebug);
  EXPECT_THROW(ParseLogLevel("verbose"), ConfigError);
}

}  // namespace
}  // namespace stepscope::config
