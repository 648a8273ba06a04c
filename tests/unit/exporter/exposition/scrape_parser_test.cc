#include "exporter/exposition/scrape_parser.h"

#include <gtest/gtest.h>

#include "exporter/exposition/formats.h"

namespace stepscope::exposition {
namespace {

TEST(ParseScrape, InvertsTheProtobufFormat) {
  const Snapshot snapshot{
      .training_job = "job",
      .rank = "0",
      .series = {{Metric::kSteps, {}, 3},
                 {Metric::kPhaseDuration, {"data"}, 1, 2, {{-9, 5}, {-8, 1}, {7, 3}}}}};
  const DirectorySnapshot contents{{{"", true, snapshot, "0"}}, {1, 0, 0, 0, 2}};
  const std::string scrape = SerializeProtobuf(BuildFamilies(contents, {}, true));
  const DirectorySnapshot parsed = ParseScrape(scrape).value();
  EXPECT_EQ(parsed.processes.at(0).snapshot, contents.processes[0].snapshot);
  EXPECT_TRUE(parsed.processes.at(0).alive);
  EXPECT_EQ(parsed.skipped, contents.skipped);
  EXPECT_FALSE(ParseScrape(scrape.substr(0, scrape.size() - 1)));
}

}  // namespace
}  // namespace stepscope::exposition
