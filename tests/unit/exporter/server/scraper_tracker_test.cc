#include "exporter/server/scraper_tracker.h"

#include <gtest/gtest.h>

namespace stepscope::server {
namespace {

class ScraperTrackerTest : public testing::Test {
 protected:
  using Clock = ScraperTracker::Clock;
  static constexpr std::chrono::seconds kPrometheusTimeout{10};

  static Clock::time_point ToTime(int seconds) {
    return Clock::time_point(std::chrono::seconds(seconds));
  }

  void RecordScrapes(const std::string& client_id, std::initializer_list<int> start_seconds,
                     std::optional<Clock::duration> timeout = kPrometheusTimeout) {
    for (const int seconds : start_seconds) {
      tracker_.RecordStart(client_id, timeout, ToTime(seconds));
      tracker_.RecordCompletion(client_id, ToTime(seconds));
    }
  }

  bool HaveAllScraped(int since_seconds, int now_seconds) const {
    return tracker_.HaveAllScrapedSince(ToTime(since_seconds), ToTime(now_seconds));
  }

  ScraperTracker tracker_;
};

TEST_F(ScraperTrackerTest, WaitsForEachRegularClientAndNoOther) {
  RecordScrapes("prometheus", {0, 30, 60});
  RecordScrapes("agent", {0, 60, 120}, std::nullopt);
  RecordScrapes("curl", {100}, std::nullopt);
  RecordScrapes("prometheus", {90, 120, 150});
  RecordScrapes("browser", {160}, std::nullopt);
  EXPECT_FALSE(HaveAllScraped(121, 170));
  RecordScrapes("agent", {180}, std::nullopt);
  EXPECT_TRUE(HaveAllScraped(121, 180));
}

TEST_F(ScraperTrackerTest, DistinguishesReplicasThatShareAnAddress) {
  RecordScrapes("prometheus", {0, 7, 60, 67, 120, 127, 180});
  EXPECT_FALSE(HaveAllScraped(130, 181));
  RecordScrapes("prometheus", {187});
  EXPECT_TRUE(HaveAllScraped(130, 187));
}

TEST_F(ScraperTrackerTest, TimeoutDistinguishesEvenlySpacedReplicas) {
  RecordScrapes("prometheus", {0, 5, 10, 15, 20, 25});
  EXPECT_FALSE(HaveAllScraped(21, 26));
  RecordScrapes("prometheus", {30});
  EXPECT_TRUE(HaveAllScraped(21, 30));
}

TEST_F(ScraperTrackerTest, StopsWaitingForAClientThatMissesItsInterval) {
  RecordScrapes("prometheus", {0, 15, 30});
  EXPECT_FALSE(HaveAllScraped(31, 60));
  EXPECT_TRUE(HaveAllScraped(31, 71));
}

TEST_F(ScraperTrackerTest, IncompleteScrapeDoesNotCount) {
  RecordScrapes("prometheus", {0});
  tracker_.RecordStart("prometheus", kPrometheusTimeout, ToTime(60));
  EXPECT_FALSE(HaveAllScraped(1, 61));
  tracker_.RecordCompletion("prometheus", ToTime(60));
  EXPECT_TRUE(HaveAllScraped(1, 61));
}

}  // namespace
}  // namespace stepscope::server
