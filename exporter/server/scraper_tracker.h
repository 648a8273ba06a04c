// Tracks which clients scrape regularly, and whether they have all scraped since a given time.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace stepscope::server {

// A client is an address and a user agent, so it may comprise several scrapers: Prometheus replicas
// on one host or behind one proxy. Their count is inferred from the period of the scrape times. A
// client is regular if it sends a scrape timeout, as Prometheus does, or if it has such a period.
//
// Thread-safe. mutex_ is a leaf lock.
class ScraperTracker {
 public:
  using Clock = std::chrono::steady_clock;

  // `timeout` is the scrape timeout that the client sent, which never exceeds its interval.
  void RecordStart(const std::string& client_id, std::optional<Clock::duration> timeout,
                   Clock::time_point start_time);
  void RecordCompletion(const std::string& client_id, Clock::time_point start_time);

  bool HasRegularClient(Clock::time_point now) const;

  // Returns whether each regular scraper has completed a scrape that started at or after `time`. If
  // no client is regular, it considers all clients. It ignores those that have stopped scraping.
  bool HaveAllScrapedSince(Clock::time_point time, Clock::time_point now) const;

 private:
  struct Scrape {
    Clock::time_point start_time;
    bool completed = false;
  };

  struct Client {
    void InferSchedule();
    bool IsRegular() const { return timeout || scraper_count != 0; }
    bool IsActive(Clock::time_point now) const;
    bool HasScrapedSince(Clock::time_point time) const;

    std::deque<Scrape> scrapes;  // never empty; the latest is last
    std::optional<Clock::duration> timeout;
    size_t scraper_count = 0;  // 0 if the scrape times have no period
    Clock::duration interval{};
  };

  mutable std::mutex mutex_;
  std::map<std::string, Client> clients_;
};

}  // namespace stepscope::server
