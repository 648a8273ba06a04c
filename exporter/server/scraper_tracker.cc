#include "exporter/server/scraper_tracker.h"

#include <algorithm>
#include <ranges>

namespace stepscope::server {
namespace {

// Prometheus's default staleness period.
constexpr std::chrono::minutes kClientIdleTimeout{5};
constexpr std::chrono::milliseconds kMinScrapeInterval{500};
constexpr std::chrono::milliseconds kScrapeJitter{100};
constexpr std::chrono::seconds kMaxScrapeDelay{10};
constexpr size_t kMaxScrapersPerClient = 8;
constexpr size_t kMaxRecordedScrapes = 2 * kMaxScrapersPerClient + 4;
constexpr size_t kMaxClients = 256;

}  // namespace

// With n scrapers of one interval, each scrape starts one interval after the nth before it.
void ScraperTracker::Client::InferSchedule() {
  const size_t size = scrapes.size();
  for (scraper_count = 1; scraper_count <= kMaxScrapersPerClient && scraper_count + 2 <= size;
       ++scraper_count) {
    const auto get_interval = [&](size_t index) {
      return scrapes[index].start_time - scrapes[index - scraper_count].start_time;
    };
    interval = get_interval(size - 1);
    const Clock::duration tolerance = kScrapeJitter + interval / 200;
    const size_t checked_count = std::min(size - scraper_count, scraper_count + 4);
    const bool is_periodic =
        std::ranges::all_of(std::views::iota(size - checked_count, size), [&](size_t index) {
          return std::chrono::abs(get_interval(index) - interval) <= tolerance;
        });
    if (!is_periodic) continue;
    if (!timeout && interval < kMinScrapeInterval) break;  // a polling loop
    if (!timeout || interval + tolerance >= *timeout) return;
  }
  scraper_count = 0;
}

bool ScraperTracker::Client::IsActive(Clock::time_point now) const {
  return now - scrapes.back().start_time <=
         (scraper_count != 0 ? 2 * interval + kMaxScrapeDelay : kClientIdleTimeout);
}

bool ScraperTracker::Client::HasScrapedSince(Clock::time_point time) const {
  const auto earlier_count = static_cast<size_t>(std::ranges::count_if(
      scrapes, [&](const Scrape& scrape) { return scrape.start_time < time; }));
  const auto later_count =
      static_cast<size_t>(std::ranges::count_if(scrapes, [&](const Scrape& scrape) {
        return scrape.start_time >= time && scrape.completed;
      }));
  if (scraper_count != 0) return later_count >= scraper_count;
  // Until a period is known, each earlier scrape may have come from another replica.
  return later_count >= (timeout ? std::clamp<size_t>(earlier_count, 1, kMaxScrapersPerClient) : 1);
}

void ScraperTracker::RecordStart(const std::string& client_id,
                                 std::optional<Clock::duration> timeout,
                                 Clock::time_point start_time) {
  const std::lock_guard lock(mutex_);
  std::erase_if(clients_, [&](const auto& entry) {
    return start_time - entry.second.scrapes.back().start_time > kClientIdleTimeout ||
           (clients_.size() >= kMaxClients && !entry.second.IsRegular());
  });
  if (clients_.size() >= kMaxClients && !clients_.contains(client_id)) return;
  Client& client = clients_[client_id];
  client.timeout = timeout;
  client.scrapes.push_back({start_time});
  if (client.scrapes.size() > kMaxRecordedScrapes) client.scrapes.pop_front();
  client.InferSchedule();
}

void ScraperTracker::RecordCompletion(const std::string& client_id, Clock::time_point start_time) {
  const std::lock_guard lock(mutex_);
  const auto client = clients_.find(client_id);
  if (client == clients_.end()) return;
  for (Scrape& scrape : client->second.scrapes) {
    if (scrape.start_time == start_time) scrape.completed = true;
  }
}

bool ScraperTracker::HasRegularClient(Clock::time_point now) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(clients_ | std::views::values, [&](const Client& client) {
    return client.IsRegular() && client.IsActive(now);
  });
}

bool ScraperTracker::HaveAllScrapedSince(Clock::time_point time, Clock::time_point now) const {
  const bool regular_only = HasRegularClient(now);
  const std::lock_guard lock(mutex_);
  return std::ranges::all_of(clients_ | std::views::values, [&](const Client& client) {
    return !client.IsActive(now) || (regular_only && !client.IsRegular()) ||
           client.HasScrapedSince(time);
  });
}

}  // namespace stepscope::server
