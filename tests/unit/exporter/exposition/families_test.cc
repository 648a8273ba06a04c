#include "exporter/exposition/families.h"

#include <gmock/gmock.h>

#include "tests/unit/exporter/exposition/test_processes.h"

namespace stepscope::exposition {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Families, PerOpRanksSelectsTheRanksThatExportOps) {
  using enum config::PerOpRanks::Rule;
  const auto get_exporting_ranks = [](const config::PerOpRanks& choice) {
    DirectorySnapshot contents;
    for (uint32_t rank = 0; rank < 4; ++rank) {
      contents.processes.push_back(MakeProcess(rank, {Metric::kRangeDuration, {"eval"}}));
    }
    const config::Settings settings{.per_op_ranks = choice};
    std::string ranks;
    for (const Family& family : BuildFamilies(contents, settings, true)) {
      if (family.type != MetricType::kHistogram) continue;
      for (const Sample& sample : family.samples) ranks += sample.labels[1].value;
    }
    return ranks;
  };
  EXPECT_EQ(get_exporting_ranks({kFirstOnNode}), "02");
  EXPECT_EQ(get_exporting_ranks({kAll}), "0123");
  EXPECT_EQ(get_exporting_ranks({kListed, {"1", "9"}}), "1");
  EXPECT_EQ(get_exporting_ranks({kListed}), "");
}

TEST(Families, OmitsTheActivePhaseOfAnExitedProcess) {
  Process process = MakeProcess(0, {Metric::kPhaseActive, {"data"}, 1});
  EXPECT_THAT(RenderScrape({process}), HasSubstr("phase_active"));
  process.alive = false;
  EXPECT_THAT(RenderScrape({process}), Not(HasSubstr("phase_active")));
}

}  // namespace
}  // namespace stepscope::exposition
