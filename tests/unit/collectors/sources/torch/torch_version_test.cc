#include "collectors/sources/torch/torch_version.h"

#include <gtest/gtest.h>

#include <format>

namespace stepscope::torch {
namespace {

TEST(TorchVersion, OnlyLaterMinorVersionsAreUntested) {
  const auto [major, minor] = kMaxTestedVersion;
  EXPECT_FALSE(IsUntestedVersion(std::format("{}.{}.99+cu130", major, minor)));
  EXPECT_TRUE(IsUntestedVersion(std::format("{}.{}.0a0+git1234", major, minor + 1)));
  EXPECT_TRUE(IsUntestedVersion(std::format("{}.0", major + 1)));
  for (const char* const version : {"2.1.2", "2.9.0", "", "99", "99.", "unknown"}) {
    EXPECT_FALSE(IsUntestedVersion(version)) << version;
  }
}

}  // namespace
}  // namespace stepscope::torch
