#include "exporter/store/rank_label_registry.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

#include "exporter/store/rank_history.h"

namespace stepscope::store {

void SortByJobAndRank(std::vector<Process>& processes) {
  std::ranges::stable_sort(processes, {}, [](const Process& process) {
    using Order = std::tuple<const std::string&, size_t, const std::string&>;
    return Order(process.snapshot.training_job, process.rank.size(), process.rank);
  });
}

std::vector<Process> RankLabelRegistry::UpdateLabels(std::vector<Process>& processes,
                                                     const ScrapeProgress& progress,
                                                     Clock::duration keep_ended) {
  const auto is_evicted = [this](const Process& process) { return IsEvicted(process.file); };
  std::erase_if(processes, is_evicted);
  std::ranges::sort(processes, {}, [](const Process& process) {
    return std::tie(process.snapshot.started_unix_ns, process.file);
  });
  AssignLabels(processes, progress);
  std::erase_if(processes, [&](const Process& process) {
    return process.rank.empty() || is_evicted(process);
  });
  EvictExited(processes, progress, keep_ended);
  std::vector<Process> evicted;
  std::ranges::copy_if(processes, std::back_inserter(evicted), is_evicted);
  std::erase_if(processes, is_evicted);
  SortByJobAndRank(processes);
  return evicted;
}

void RankLabelRegistry::AssignLabels(std::vector<Process>& processes,
                                     const ScrapeProgress& progress) {
  LabelOwners owners;
  // A launcher or auxiliary process with no rank must not take the label "0" from rank 0.
  for (const bool ranked : {true, false}) {
    std::vector<Process*> new_processes;
    for (Process& process : processes) {
      if (process.snapshot.rank.empty() == ranked) continue;
      if (!KeepLabel(process, owners)) new_processes.push_back(&process);
    }
    std::map<JobAndRank, LabelAllocator> allocators;
    for (Process* process : new_processes) {
      AssignNewLabel(*process, allocators[{process->snapshot.training_job, process->snapshot.rank}],
                     owners, progress);
    }
  }
}

bool RankLabelRegistry::KeepLabel(Process& process, LabelOwners& owners) {
  Entry& entry = entries_[process.file];
  const Snapshot& snapshot = process.snapshot;
  // Some launchers set the rank late, and the job can be renamed while it runs.
  if (entry.job != snapshot.training_job || entry.launcher_rank != snapshot.rank) {
    entry.job = snapshot.training_job;
    entry.launcher_rank = snapshot.rank;
    entry.label.clear();
  }
  if (!entry.label.empty() && !owners.try_emplace({entry.job, entry.label}, &process).second) {
    entry.label.clear();
  }
  process.rank = entry.label;
  process.history = entry.history;
  return !entry.label.empty();
}

void RankLabelRegistry::AssignNewLabel(Process& process, LabelAllocator& allocator,
                                       LabelOwners& owners, const ScrapeProgress& progress) {
  Entry& entry = entries_[process.file];
  const std::string label = allocator.FindLabel(
      process, [&](const std::string& candidate) { return owners[{entry.job, candidate}]; });
  const Process*& owner = owners[{entry.job, label}];
  if (owner != nullptr) {
    // The alerts recognize a rank that is starting up by its low counters.
    const bool is_starting = process.alive && GetStepCount(process.snapshot.series) == 0;
    if (is_starting && AwaitsFinalScrape(*owner, progress)) return;
    ReplaceOwner(*owner, process, progress);
  }
  allocator.TakeLabel(process);
  owner = &process;
  process.rank = entry.label = label;
  entry.unsaved = entry.history || label != GetBaseRank(process);
}

bool RankLabelRegistry::AwaitsFinalScrape(const Process& process, const ScrapeProgress& progress) {
  const std::optional<Clock::time_point> exit_time = entries_[process.file].exit_observed_at;
  return progress.have_all_scraped_since &&
         (!exit_time || !progress.have_all_scraped_since(*exit_time));
}

void RankLabelRegistry::ReplaceOwner(const Process& owner, Process& successor,
                                     const ScrapeProgress& progress) {
  // A scraper detects a counter reset only if the value has decreased.
  const double owner_steps = GetStepCount(owner.snapshot.series) +
                             (owner.history ? GetStepCount(owner.history->scrape_offsets) : 0);
  const bool hides_reset = progress.have_all_scraped_since && owner_steps > 0 &&
                           GetStepCount(successor.snapshot.series) >= owner_steps;
  Entry& owner_entry = entries_[owner.file];
  Entry& entry = entries_[successor.file];
  successor.history = entry.history =
      ExtendHistory(owner, successor, hides_reset || AwaitsFinalScrape(owner, progress));
  entry.replaced_files = std::exchange(owner_entry.replaced_files, {});
  entry.replaced_files.push_back(owner.file);
  owner_entry.evicted = true;
}

void RankLabelRegistry::EvictExited(const std::vector<Process>& processes,
                                    const ScrapeProgress& progress, Clock::duration keep_ended) {
  const Clock::time_point now = progress.now;
  std::set<JobAndRank> running_ranks;
  for (const Process& process : processes) {
    if (!process.alive) continue;
    running_ranks.emplace(process.snapshot.training_job, process.snapshot.rank);
    entries_[process.file].exit_observed_at.reset();  // it released its lock only temporarily
  }
  size_t retained_count = 0;
  for (const Process& process : processes | std::views::reverse) {
    Entry& entry = entries_[process.file];
    if (process.alive || entry.evicted) continue;
    if (!entry.exit_observed_at) entry.exit_observed_at = now;
    const Clock::duration time_since_exit = now - *entry.exit_observed_at;
    const bool replaced = running_ranks.contains({entry.job, entry.launcher_rank}) &&
                          !AwaitsFinalScrape(process, progress);
    entry.evicted = time_since_exit > keep_ended ||
                    (replaced && time_since_exit > kReplacedProcessRetention) ||
                    ++retained_count > kMaxExitedProcesses;
  }
}

bool RankLabelRegistry::IsEvicted(const std::string& file) const {
  const auto entry = entries_.find(file);
  return entry != entries_.end() && entry->second.evicted;
}

bool RankLabelRegistry::HasLabel(const std::string& file) const {
  const auto entry = entries_.find(file);
  return entry != entries_.end() && !entry->second.label.empty();
}

void RankLabelRegistry::RestoreState(const std::string& file, RankState state) {
  for (const std::string& replaced_file : state.replaced_files) {
    entries_[replaced_file].evicted = true;
  }
  static_cast<RankState&>(entries_[file]) = std::move(state);
}

std::map<std::string, RankState> RankLabelRegistry::TakeUnsavedStates() {
  std::map<std::string, RankState> states;
  for (auto& [file, entry] : entries_) {
    if (std::exchange(entry.unsaved, false) && !entry.evicted) states.emplace(file, entry);
  }
  return states;
}

void RankLabelRegistry::RetainFiles(const std::set<std::string>& files) {
  std::erase_if(entries_, [&](const auto& entry) { return !files.contains(entry.first); });
  for (Entry& entry : entries_ | std::views::values) {
    std::erase_if(entry.replaced_files,
                  [&](const std::string& file) { return !files.contains(file); });
  }
}

}  // namespace stepscope::store
