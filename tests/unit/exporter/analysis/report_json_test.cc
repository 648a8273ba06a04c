#include "exporter/analysis/report_json.h"

#include <gtest/gtest.h>

#include "config/yaml_file.h"

namespace stepscope::analysis {
namespace {

TEST(LoadReport, PreservesEveryFieldOfAVersion1Report) {
  const std::string path = STEPSCOPE_SOURCE_DIR "/tests/data/reports/v1.json";
  const std::vector<JobReport> jobs = LoadReport(path);
  ASSERT_EQ(jobs.size(), 1);
  EXPECT_EQ(jobs[0].training_job, "two-ranks");
  EXPECT_EQ(jobs[0].ranks.size(), 2);
  EXPECT_EQ(jobs[0].comparison.value().ops.size(), 31);
  EXPECT_EQ(jobs[0].findings.at(0).id, "starved_by_input");
  EXPECT_TRUE(SerializeReport(jobs) == config::ReadSmallFile(path))
      << "the serialized report differs from " << path;
}

}  // namespace
}  // namespace stepscope::analysis
