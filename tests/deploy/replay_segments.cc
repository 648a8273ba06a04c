// replay_segments DIRECTORY JOB SEGMENT...: republishes one job's captured snapshots in DIRECTORY
// as JOB, at their original intervals and shifted to the present, until it is killed. It loops with
// counters and histograms still increasing, because Prometheus's rules need minutes of data.
#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <stdexcept>
#include <thread>

#include "common/ipc/segment_file.h"

namespace stepscope {
namespace {

using SystemClock = std::chrono::system_clock;
using Nanoseconds = std::chrono::nanoseconds;

bool IsGauge(const Series& series) {
  return GetMetricInfo(series.metric).type == MetricType::kGauge;
}

// Adds the counters and histograms of `source` to those of `target`, or with -1 subtracts them.
void AddSnapshot(Snapshot& target, const Snapshot& source, int sign) {
  for (const Series& series : source.series) {
    if (IsGauge(series)) continue;
    auto sum = std::ranges::find_if(target.series, [&](const Series& candidate) {
      return candidate.metric == series.metric && candidate.labels == series.labels;
    });
    if (sum == target.series.end()) sum = target.series.insert(sum, {series.metric, series.labels});
    sum->value += series.value * sign;
    sum->zero_count += series.zero_count * sign;
    for (const Bucket& bucket : series.buckets) {
      auto match = std::ranges::lower_bound(sum->buckets, bucket.index, {}, &Bucket::index);
      if (match == sum->buckets.end() || match->index != bucket.index) {
        match = sum->buckets.insert(match, {bucket.index});
      }
      match->count += bucket.count * sign;
    }
  }
}

void ShiftTimestamps(Snapshot& snapshot, int64_t nanoseconds) {
  snapshot.updated_unix_ns += nanoseconds;
  for (Series& series : snapshot.series) {
    if (GetMetricInfo(series.metric).name.ends_with("_timestamp_seconds")) {
      series.value += static_cast<double>(nanoseconds) / 1e9;
    }
  }
}

[[noreturn]] void ReplayProcess(const std::string& directory,
                                const std::vector<Snapshot>& snapshots) {
  ipc::SegmentWriter writer(directory);
  const int64_t start_ns = snapshots.front().updated_unix_ns;
  const int64_t duration_ns = snapshots.back().updated_unix_ns - start_ns;
  Snapshot totals = snapshots.front();
  for (int64_t delay = Nanoseconds(SystemClock::now().time_since_epoch()).count() - start_ns;;
       delay += duration_ns) {
    for (size_t i = 1; i < snapshots.size(); ++i) {
      // Accumulates increments, so that rounding cannot decrease a counter, which Prometheus would
      // treat as a reset.
      Snapshot increment = snapshots[i];
      AddSnapshot(increment, snapshots[i - 1], -1);
      AddSnapshot(totals, increment, 1);

      Snapshot snapshot = snapshots[i];
      std::erase_if(snapshot.series, std::not_fn(IsGauge));
      AddSnapshot(snapshot, totals, 1);
      ShiftTimestamps(snapshot, delay);
      std::this_thread::sleep_until(SystemClock::time_point(Nanoseconds(snapshot.updated_unix_ns)));
      if (const auto error = writer.Publish(snapshot)) throw std::system_error(error, directory);
    }
  }
}

void ReplayJob(const std::string& directory, const std::string& job,
               const std::vector<std::string>& files) {
  std::map<std::pair<std::string, int64_t>, std::vector<Snapshot>> processes;
  for (const std::string& file : files) {
    ipc::SegmentContents segment = ipc::ReadSegment(file);
    if (segment.status != ipc::ReadStatus::kOk) throw std::runtime_error("cannot read " + file);
    segment.snapshot.training_job = job;
    processes[{segment.snapshot.rank, segment.snapshot.started_unix_ns}].push_back(
        segment.snapshot);
  }
  for (auto& [id, snapshots] : processes) {
    std::ranges::sort(snapshots, {}, &Snapshot::updated_unix_ns);
    if (snapshots.front().updated_unix_ns == snapshots.back().updated_unix_ns) {
      throw std::runtime_error("rank " + id.first + " has only one snapshot");
    }
  }
  std::vector<std::jthread> threads;
  threads.reserve(processes.size());
  for (const auto& [id, snapshots] : processes) {
    threads.emplace_back(ReplayProcess, directory, snapshots);
  }
}

}  // namespace
}  // namespace stepscope

int main(int argc, char** argv) try {
  if (argc < 4) throw std::runtime_error("usage: replay_segments DIRECTORY JOB SEGMENT...");
  stepscope::ReplayJob(argv[1], argv[2], {argv + 3, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "replay_segments: " << error.what() << "\n";
  return 1;
}
