#include "exporter/http/listen_address.h"

#include <gtest/gtest.h>

#include "config/values.h"

namespace stepscope::http {
namespace {

TEST(ListenAddress, AcceptsTheStandardExporterSyntax) {
  EXPECT_EQ(ParseListenAddress("127.0.0.1:80"), (ListenAddress{"127.0.0.1", 80}));
  EXPECT_EQ(ParseListenAddress("localhost:0"), (ListenAddress{"localhost", 0}));
  EXPECT_EQ(ParseListenAddress("[::1]:80"), (ListenAddress{"[::1]", 80}));
  EXPECT_EQ(ParseListenAddress(":80"), (ListenAddress{"", 80}));
  EXPECT_EQ(ParseListenAddress("[::]:80"), (ListenAddress{"", 80}));
}

TEST(ListenAddress, RejectsMalformedAddresses) {
  for (const char* text : {"80", "::1:80", "127.0.0.256:80", "a,b:80", ":65536", ":80s", "a:"}) {
    EXPECT_THROW(ParseListenAddress(text), config::ConfigError) << text;
  }
}

}  // namespace
}  // namespace stepscope::http
