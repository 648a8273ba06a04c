#include <gmock/gmock.h>

#include "common/model/histogram_buckets.h"
#include "exporter/exposition/formats.h"
#include "tests/unit/exporter/exposition/test_processes.h"

namespace stepscope::exposition {
namespace {

using testing::HasSubstr;

TEST(TextFormat, AppliesConstantLabelsAndCustomBuckets) {
  const config::Settings settings{.buckets = {{Metric::kStepDuration, {0.1}}},
                                  .labels = {{"team", "a"}}};
  EXPECT_THAT(
      RenderScrape(
          {MakeProcess(0, {Metric::kStepDuration, {}, 0.05, 0, {{GetBucketIndex(0.05), 1}}})},
          settings),
      HasSubstr("_bucket{training_job=\"job\",rank=\"0\",team=\"a\",le=\"0.1\"} 1\n"));
}

TEST(TextFormat, KeepsEveryDigitOfALargeCounter) {
  EXPECT_THAT(RenderScrape({MakeProcess(0, {Metric::kSteps, {}, 9007199254740991})}),
              HasSubstr("} 9007199254740991\n"));
}

}  // namespace
}  // namespace stepscope::exposition
