// write_segments DIRECTORY: simulates any number of training processes until stdin is closed.
// segments.py drives it. Words may be in double quotes, with \" and \\ inside.
//
//   process ID JOB RANK LOCAL_RANK STARTED_NS UPDATED_NS    begins a snapshot of process ID
//   series METRIC VALUE LABEL_COUNT (NAME VALUE)...         adds a series to it
//   observe VALUE COUNT                                     adds to that series, a histogram
//   copy SEGMENT_FILE                                       adds every series of that segment
//   publish                                                 writes the snapshot, and prints "ok"
//   end ID                                                  the process exits; prints "ok"
#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>
#include <stdexcept>

#include "common/ipc/directory.h"
#include "common/ipc/segment_file.h"
#include "common/model/histogram_buckets.h"

namespace stepscope {
namespace {

std::string ReadWord() {
  std::string word;
  std::cin >> std::quoted(word);
  return word;
}

Series ReadSeries() {
  const std::string name = ReadWord();
  const MetricInfo* row = FindMetric(name);
  if (row == nullptr) throw std::runtime_error("no metric is named " + name);
  Series series = MakeSeries(row->id, {});
  int label_count = 0;
  std::cin >> series.value >> label_count;
  while (label_count-- > 0) {
    const std::string label = ReadWord();
    if (std::ranges::count(row->labels, label) == 0)
      throw std::runtime_error(name + " has no label " + label);
    SetLabel(series, label, ReadWord());
  }
  return series;
}

void ReadObservation(Series& series) {
  double value = 0;
  uint64_t count = 0;
  std::cin >> value >> count;
  series.value += value * static_cast<double>(count);
  if (value <= 0) {
    series.zero_count += count;
    return;
  }
  const int32_t index = GetBucketIndex(value);
  auto bucket = std::ranges::lower_bound(series.buckets, index, {}, &Bucket::index);
  if (bucket == series.buckets.end() || bucket->index != index) {
    bucket = series.buckets.insert(bucket, {index});
  }
  bucket->count += count;
}

void CopySeries(const std::string& path, std::vector<Series>& target) {
  const ipc::SegmentContents segment = ipc::ReadSegment(path);
  if (segment.status != ipc::ReadStatus::kOk) throw std::runtime_error("cannot read " + path);
  target.insert(target.end(), segment.snapshot.series.begin(), segment.snapshot.series.end());
}

void ExecuteCommands(const std::string& directory) {
  std::map<std::string, ipc::SegmentWriter> writers;
  std::string id;
  Snapshot snapshot;
  for (std::string command; std::cin >> command;) {
    if (command == "process") {
      id = ReadWord();
      snapshot = {ReadWord(), ReadWord()};
      snapshot.run_id = ipc::GetRunId();
      std::cin >> snapshot.local_rank >> snapshot.started_unix_ns >> snapshot.updated_unix_ns;
    } else if (command == "series") {
      snapshot.series.push_back(ReadSeries());
    } else if (command == "observe" && !snapshot.series.empty()) {
      ReadObservation(snapshot.series.back());
    } else if (command == "copy") {
      CopySeries(ReadWord(), snapshot.series);
    } else if (command == "publish") {
      const std::error_code error =
          writers.try_emplace(id, directory).first->second.Publish(snapshot);
      if (error) throw std::system_error(error, directory);
      std::cout << "ok\n" << std::flush;
    } else if (command == "end") {
      writers.erase(ReadWord());
      std::cout << "ok\n" << std::flush;
    } else {
      throw std::runtime_error("unknown command " + command);
    }
    if (std::cin.fail()) throw std::runtime_error("invalid arguments to " + command);
  }
}

}  // namespace
}  // namespace stepscope

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: write_segments DIRECTORY");
  std::ios::sync_with_stdio(false);
  stepscope::ExecuteCommands(argv[1]);
} catch (const std::exception& error) {
  std::cerr << "write_segments: " << error.what() << "\n";
  return 1;
}
