#include "exporter/http/negotiation.h"

#include <gtest/gtest.h>

namespace stepscope::http {
namespace {

TEST(AcceptsGzip, SelectsGzipByQValue) {
  for (const char* header : {"gzip", "br, GZIP;q=0.5", "*"}) EXPECT_TRUE(AcceptsGzip(header));
  for (const char* header : {"", "identity", "gzip;q=0, *"}) EXPECT_FALSE(AcceptsGzip(header));
}

}  // namespace
}  // namespace stepscope::http
