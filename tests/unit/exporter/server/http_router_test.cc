#include "exporter/server/http_router.h"

#include <gtest/gtest.h>

#include "config/values.h"

namespace stepscope::server {
namespace {

TEST(PrefersProtobuf, SelectsProtobufByQValue) {
  const std::string protobuf =
      "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;encoding=delimited";
  EXPECT_TRUE(PrefersProtobuf(protobuf));
  EXPECT_TRUE(PrefersProtobuf(protobuf + ";q=0.6,text/plain;version=0.0.4;q=0.3,*/*;q=0.1"));
  EXPECT_FALSE(PrefersProtobuf(protobuf + ";q=0.2, text/plain"));
  EXPECT_FALSE(PrefersProtobuf(protobuf + ";q=0"));
  EXPECT_FALSE(PrefersProtobuf("application/vnd.google.protobuf;encoding=text"));
  EXPECT_FALSE(PrefersProtobuf("*/*"));
  EXPECT_FALSE(PrefersProtobuf(""));
}

TEST(TelemetryPath, RejectsReservedPathsAndPathsThatNeedEscaping) {
  EXPECT_EQ(ParseTelemetryPath("/gpu/metrics"), "/gpu/metrics");
  for (const char* text : {"metrics", "/a b", "/\"><b>", "//host", "/-/healthy"}) {
    EXPECT_THROW(ParseTelemetryPath(text), config::ConfigError) << text;
  }
}

}  // namespace
}  // namespace stepscope::server
