#include "common/model/metric_table.h"

#include <gtest/gtest.h>

namespace stepscope::inline model {
namespace {

TEST(MetricTable, FindsRowsByIdAndByName) {
  for (const MetricInfo& row : GetMetricTable()) {
    EXPECT_EQ(&GetMetricInfo(row.id), &row) << row.name;
    EXPECT_EQ(FindMetric(row.name), &row) << row.name;
  }
  EXPECT_EQ(FindMetric("stepscope_nothing"), nullptr);
}

}  // namespace
}  // namespace stepscope::inline model
