#include "collectors/core/metrics/capped_series_store.h"

#include <gtest/gtest.h>

#include <random>

namespace stepscope::metrics {
namespace {

TEST(CappedSeriesStore, TotalsAreConservedAndMonotonicUnderTheCap) {
  std::mt19937 rng(2);
  CappedSeriesStore totals;
  totals.set_max_series(20);
  std::map<SeriesKey, double> previous_sums;
  double expected_total = 0;
  const SeriesKey late_key{.metric = Metric::kKernelDuration, .name = 200'000};
  for (int iteration = 0; iteration < 300; ++iteration) {
    SeriesMap series;
    for (int i = 0; i < 300; ++i) {
      const auto name = static_cast<NameId>(2 + rng() % 100'000);
      series[{.metric = Metric::kKernelDuration, .name = name}].Observe(0.001);
    }
    if (iteration >= 200) series[late_key].Observe(1);
    expected_total += iteration >= 200 ? 1.3 : 0.3;
    totals.Add(series, 1, TimePoint(iteration * 1s));
    for (const auto& [key, sum] : previous_sums) ASSERT_GE(totals.series().at(key).sum(), sum);
    for (const auto& [key, distribution] : totals.series()) previous_sums[key] = distribution.sum();
  }
  double actual_total = 0;
  for (const auto& [key, sum] : previous_sums) actual_total += sum;
  EXPECT_NEAR(actual_total, expected_total, 1e-6);
  EXPECT_LE(previous_sums.size(), 21);
  EXPECT_GT(previous_sums[late_key], 95);  // a dominant op is admitted at any time
}

SeriesKey MakeRangeKey(NameId name) { return {.metric = Metric::kRangeDuration, .name = name}; }

void AddRangeTime(CappedSeriesStore& store, NameId name, double seconds) {
  SeriesMap series;
  series[MakeRangeKey(name)].Observe(seconds);
  store.Add(series, 1, {});
}

TEST(CappedSeriesStore, EverySeriesIsExactWhileAllFit) {
  CappedSeriesStore store;
  store.set_max_series(100);
  for (int call = 0; call < 40; ++call) {
    for (NameId name = 2; name < 102; ++name) AddRangeTime(store, name, name == 2 ? 1e6 : 1);
  }
  EXPECT_EQ(store.series().size(), 100);
  for (NameId name = 3; name < 102; ++name)
    EXPECT_EQ(store.series().at(MakeRangeKey(name)).sum(), 40);
}

TEST(CappedSeriesStore, OnlyANegligibleSeriesIsReplaced) {
  CappedSeriesStore store;
  store.set_max_series(2);
  AddRangeTime(store, 2, 0.125);
  AddRangeTime(store, 3, 1);
  AddRangeTime(store, 4, 50);
  AddRangeTime(store, 5, 50);
  std::map<NameId, double> sums;
  for (const auto& [key, distribution] : store.series()) sums[key.name] = distribution.sum();
  EXPECT_EQ(sums, (std::map<NameId, double>{{kOtherName, 50.125}, {3, 1}, {4, 50}}));
}

TEST(CappedSeriesStore, AliasesMergeSeriesAndFreeTheirSlots) {
  CappedSeriesStore store;
  store.set_max_series(2);
  AddRangeTime(store, 2, 1);
  AddRangeTime(store, 3, 2);
  store.AddAliases(std::vector<NameAlias>{{2, 4}, {3, 5}, {4, 5}});
  AddRangeTime(store, 2, 4);
  AddRangeTime(store, 6, 8);
  EXPECT_EQ(store.series().size(), 2);
  EXPECT_EQ(store.series().at(MakeRangeKey(5)).sum(), 7);
  EXPECT_EQ(store.series().at(MakeRangeKey(6)).sum(), 8);
}

}  // namespace
}  // namespace stepscope::metrics
