#include "collectors/core/types/range_names.h"

#include <gmock/gmock.h>

#include <format>

namespace stepscope {
namespace {

TEST(NormalizeNumbers, ReplacesCounterValues) {
  EXPECT_EQ(NormalizeNumbers("step 1234"), "step N");
  EXPECT_EQ(NormalizeNumbers("ProfilerStep#7"), "ProfilerStep#N");
  EXPECT_EQ(NormalizeNumbers("epoch3/batch12"), "epochN/batchN");
  EXPECT_EQ(NormalizeNumbers("layer3.conv2d_fp16"), "layer3.conv2d_fp16");
}

class RangeNameNormalizerTest : public testing::Test {
 protected:
  // Adds `name` to `labels_`, and applies the renames to them.
  void AddRange(const std::string& name) {
    std::vector<RangeNameNormalizer::Rename> renames;
    labels_.insert(normalizer_.Normalize(name, renames));
    for (const auto& [from, to] : renames) {
      if (labels_.erase(from) != 0) labels_.insert(to);
    }
  }

  RangeNameNormalizer normalizer_;
  std::set<std::string> labels_;
};

TEST_F(RangeNameNormalizerTest, SmallFixedSetsStayApart) {
  const std::set<std::string> names = {"encoder.0", "encoder.1", "resnet101",
                                       "resnet152", "layer 3",   "fc_4096"};
  for (int step = 0; step < 200; ++step) {
    for (const std::string& name : names) AddRange(name);
  }
  EXPECT_EQ(labels_, names);
}

TEST_F(RangeNameNormalizerTest, EvidentCountersAreReplacedAtOnce) {
  for (const char* name : {"step 1", "ProfilerStep#2", "micro_batch_3", "wait 1234"})
    AddRange(name);
  EXPECT_THAT(labels_,
              testing::UnorderedElementsAre("step N", "ProfilerStep#N", "micro_batch_N", "wait N"));
}

TEST_F(RangeNameNormalizerTest, OnlyTheCounterOfAFamilyIsReplaced) {
  for (int microbatch = 0; microbatch < 64; ++microbatch) {
    for (const char* prefix : {"PP:0F", "PP:4F", "PP:0B"})
      AddRange(prefix + std::to_string(microbatch));
  }
  EXPECT_THAT(labels_, testing::ElementsAre("PP:0BN", "PP:0FN", "PP:4FN"));
}

TEST_F(RangeNameNormalizerTest, WordSuffixesStayApartUntilTheCapIsExceeded) {
  for (int i = 0; i < 95; ++i) AddRange(std::format("forward{}", i));
  EXPECT_EQ(labels_.size(), 95);
  for (int i = 0; i < 64; ++i) AddRange(std::format("backward{}", i));
  EXPECT_THAT(labels_, testing::ElementsAre("backwardN", "forwardN"));
}

TEST_F(RangeNameNormalizerTest, ManySmallFamiliesAreMergedToFitTheCap) {
  AddRange("resnet101");
  AddRange("resnet152");
  for (int layer = 0; layer < 12; ++layer) {
    for (char hook = 'a'; hook < 'k'; ++hook) AddRange(std::format("{} (layers.{})", hook, layer));
  }
  EXPECT_EQ(labels_.size(), 12);
  EXPECT_THAT(labels_, testing::IsSupersetOf({"a (layers.N)", "resnet101", "resnet152"}));
}

TEST_F(RangeNameNormalizerTest, SeveralCountersInOneNameAreReplaced) {
  for (int i = 0; i < 1000; ++i) AddRange(std::format("request {} of user {} in fp16", i, 999 - i));
  EXPECT_THAT(labels_, testing::ElementsAre("request N of user N in fp16"));
}

}  // namespace
}  // namespace stepscope
