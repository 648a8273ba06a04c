#include "collectors/core/metrics/aggregator.h"

#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/null_stream_clock.h"

namespace stepscope::metrics {
namespace {

TimePoint ReadTimePoint(std::istream& in) {
  int64_t nanoseconds = 0;
  in >> nanoseconds;
  return FromNanoseconds(nanoseconds);
}

// tests/data/README.md gives the format.
Aggregator::Input ReadIteration(std::istream& in) {
  Aggregator::Input input{.has_gpu_records = true};
  for (char kind = 0; in >> kind && kind != 'P';) {
    if (kind == 'S') {
      TracingInterval& interval = input.recorder_output.intervals.emplace_back();
      interval.begin = ReadTimePoint(in);
      interval.end = ReadTimePoint(in);
      in >> interval.traced;
      interval.timed_gap = !interval.traced;
      continue;
    }
    GpuRecord& record = input.batch.records.emplace_back(GpuRecord{.graph = 1});
    record.launch_time = ReadTimePoint(in);
    record.start = ReadTimePoint(in);
    int64_t duration_ns = 0;
    int type = 0;
    in >> duration_ns >> record.launch_id >> record.graph_node >> type;
    record.end = record.start + Duration(duration_ns);
    record.launch_number = record.launch_id;
    record.type = static_cast<GpuRecord::Type>(type);
    record.name = static_cast<NameId>(record.graph_node);
  }
  input.now = ReadTimePoint(in);
  input.batch.complete_until = ReadTimePoint(in);
  in >> input.recorder_output.tracing;
  return input;
}

TEST(RecordedGraphWindows, EachNodeIsCountedOncePerLaunchAtItsTrueDuration) {
  NameTable names;
  for (int node = 0; node < 500; ++node) names.Intern(std::to_string(node));
  NullStreamClock clock;
  Aggregator aggregator(names, clock, {});
  std::map<NameId, std::vector<Duration>> durations;
  std::vector<int64_t> launch_ids;
  std::ifstream recording(STEPSCOPE_SOURCE_DIR "/tests/data/records/graph_windows.txt");
  for (Aggregator::Input input; input = ReadIteration(recording), recording;) {
    for (const GpuRecord& record : input.batch.records) {
      durations[record.name].push_back(record.end - record.start);
      launch_ids.push_back(record.launch_id);
    }
    aggregator.Process(input);
  }

  int node_count = 0;
  for (const auto& [key, distribution] : aggregator.totals()) {
    if (key.metric != Metric::kKernelDuration) continue;
    ++node_count;
    std::vector<Duration>& raw_durations = durations.at(key.name);
    std::ranges::sort(raw_durations);
    const double median = ToSeconds(raw_durations[raw_durations.size() / 2]);
    ASSERT_GT(ToSeconds(raw_durations.back()),
              100 * median);  // the input contains overwritten end times
    Series series;
    distribution.CopyTo(series);
    double count = 0;
    for (const Bucket& bucket : series.buckets) count += bucket.count;
    EXPECT_NEAR(count, launch_ids.back() - launch_ids.front(), 3);
    EXPECT_NEAR(distribution.sum() / count, median, 0.1 * median);
  }
  EXPECT_GT(node_count, 10);
}

}  // namespace
}  // namespace stepscope::metrics
