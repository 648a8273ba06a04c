#include <algorithm>
#include <deque>
#include <iostream>

#include "common/base/units.h"
#include "common/model/series_query.h"
#include "exporter/analysis/summary.h"
#include "exporter/cli/commands.h"
#include "exporter/cli/report_text.h"
#include "exporter/server/signal_waiter.h"
#include "exporter/terminal/screen.h"

namespace stepscope::cli {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr auto kRefreshPeriod = std::chrono::seconds(2);
constexpr auto kKeyPollInterval = std::chrono::milliseconds(100);
constexpr auto kWindow = std::chrono::seconds(30);
// Each baseline is a copy of every rank's series.
constexpr auto kBaselineInterval = std::chrono::seconds(5);
constexpr size_t kPlainLines = 50;

// Renders the first job that a locator selects, over the last kWindow.
class RecentView {
 public:
  explicit RecentView(analysis::JobLocator locator) : locator_(std::move(locator)) {}

  // Throws std::runtime_error if there is nothing to show.
  terminal::TextLayout RefreshLayout(size_t width, size_t height) {
    std::vector<store::Job> jobs = analysis::ReadJobs(locator_).jobs;
    if (jobs.empty()) throw std::runtime_error(kNoJobMessage);
    store::Job& job = jobs.front();
    const SteadyClock::time_point now = SteadyClock::now();
    UpdateBaselines(job, now);
    const auto& [window_start, baseline] = baselines_.front();
    const bool since_start = now - window_start < kRefreshPeriod;
    // Shows the total step count instead of the count within the window.
    std::vector<std::optional<Series>> total_steps;
    total_steps.reserve(job.processes.size());
    for (const Process& process : job.processes) {
      total_steps.push_back(SumSeries({&process, 1}, Metric::kSteps));
    }
    if (!since_start) job = store::SubtractJob(std::move(job), baseline);
    analysis::JobReport report = analysis::SummarizeJob(job);
    for (size_t i = 0; i < total_steps.size(); ++i) {
      if (const auto& steps = total_steps[i]) report.ranks[i].steps = steps->value;
    }

    const double seconds = std::chrono::duration<double>(now - window_start).count();
    std::string title = since_start ? "since the start" : "the last " + FormatCount(seconds) + " s";
    for (size_t i = 1; i < jobs.size(); ++i) {
      title += (i == 1 ? "; --job picks " : ", ") + jobs[i].name;
    }
    terminal::TextLayout layout(width);
    layout.AddParagraph(title, "showing ");
    AddLiveReport(report, height, layout);
    return layout;
  }

 private:
  void UpdateBaselines(const store::Job& job, SteadyClock::time_point now) {
    const bool running = std::ranges::any_of(job.processes, &Process::alive);
    if (std::exchange(job_name_, job.name) != job.name || !running) baselines_.clear();
    while (!baselines_.empty() && now - baselines_.front().first > kWindow) baselines_.pop_front();
    if (baselines_.empty() || now - baselines_.back().first >= kBaselineInterval) {
      baselines_.emplace_back(now, store::EncodeSnapshots(job));
    }
  }

  analysis::JobLocator locator_;
  std::string job_name_;
  std::deque<std::pair<SteadyClock::time_point, store::EncodedSnapshots>> baselines_;
};

void DrawView(RecentView& recent_view, const terminal::Screen& screen) {
  const terminal::TerminalSize size =
      terminal::GetTerminalSize().value_or(terminal::TerminalSize{});
  try {
    screen.DrawLayout(recent_view.RefreshLayout(size.columns, size.rows), size.rows);
  } catch (const std::runtime_error& error) {
    terminal::TextLayout layout(size.columns);
    layout.AddParagraph(error.what(), "waiting ");
    screen.DrawLayout(layout, size.rows);
  }
}

// Returns the signal that stopped the loop, or 0 for the q key.
int RunRefreshLoop(RecentView& recent_view, const server::SignalWaiter& signals) {
  const terminal::Screen screen;
  SteadyClock::time_point next_refresh;
  while (screen.ReadKey() != 'q') {
    if (SteadyClock::now() >= next_refresh) {
      DrawView(recent_view, screen);
      next_refresh = SteadyClock::now() + kRefreshPeriod;
    }
    const std::optional<siginfo_t> signal = signals.WaitForSignal(kKeyPollInterval);
    if (signal && signal->si_signo != SIGWINCH) return signal->si_signo;
    if (signal) next_refresh = {};
  }
  return 0;
}

}  // namespace

int ExecuteTop(const analysis::JobLocator& locator) {
  RecentView recent_view(locator);
  if (!terminal::GetTerminalSize()) {
    std::cout << recent_view.RefreshLayout(terminal::kDefaultLayoutWidth, kPlainLines).RenderText();
    return 0;
  }
  const server::SignalWaiter signals({SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH});
  while (RunRefreshLoop(recent_view, signals) == SIGTSTP) raise(SIGSTOP);
  return 0;
}

}  // namespace stepscope::cli
