// Checks that any segment file yields a valid scrape, and that any scrape yields a report or is
// rejected.
#include <utf8cpp/utf8/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "common/ipc/control_file.h"
#include "common/ipc/frame.h"
#include "common/ipc/snapshot_codec.h"
#include "exporter/analysis/report_json.h"
#include "exporter/analysis/summary.h"
#include "exporter/cli/report_text.h"
#include "exporter/exposition/classic_buckets.h"
#include "exporter/exposition/formats.h"
#include "exporter/exposition/scrape_parser.h"
#include "exporter/store/directory_reader.h"
#include "tests/fuzz/require.h"
#include "tests/support/temporary_directory.h"

namespace stepscope {
namespace {

// Returns a valid snapshot of every metric. The input overwrites its bytes, because mutation alone
// would rarely produce a metric name inside a well-formed message.
std::string EncodeTemplateSnapshot() {
  Snapshot snapshot{"job", "0"};
  for (const MetricInfo& row : GetMetricTable()) {
    if (row.origin == Origin::kReader) continue;
    const Series series{
        row.id, std::vector<std::string>(row.labels.size(), "ab"), 1, 1, {{-300, 999}, {5, 1}}};
    snapshot.series.insert(snapshot.series.end(), 2, series);
  }
  return ipc::EncodeSnapshot(snapshot);
}

// Each three bytes of `edits` are a position and a value.
std::string ApplyEdits(std::string bytes, std::string_view edits) {
  for (; edits.size() >= 3; edits.remove_prefix(3)) {
    const size_t position = static_cast<uint8_t>(edits[0]) << 8 | static_cast<uint8_t>(edits[1]);
    bytes[position % bytes.size()] = edits[2];
  }
  return bytes;
}

void CheckReports(std::string_view protobuf) {
  for (const store::Job& job : store::SplitIntoJobs(
           exposition::ParseScrape(protobuf).value_or(DirectorySnapshot()).processes)) {
    const analysis::JobReport report = analysis::SummarizeJob(job);
    terminal::TextLayout layout;
    cli::AddFullReport(report, SIZE_MAX, layout);
    Require(!(layout.RenderText() + analysis::SerializeReport({report})).contains('\x1b'));
  }
}

void CheckScrape(const DirectorySnapshot& contents, std::string_view edits) {
  const config::Settings settings{.per_op_ranks = {config::PerOpRanks::Rule::kAll}};
  const std::vector<exposition::Family> families =
      exposition::BuildFamilies(contents, settings, true);
  for (const exposition::Family& family : families) {
    for (const exposition::Sample& sample : family.samples) {
      if (sample.histogram == nullptr) continue;
      Require(std::ranges::is_sorted(
          exposition::ComputeCumulativeCounts(*sample.histogram, family.bounds)));
    }
  }
  CheckReports(exposition::SerializeProtobuf(families));
  CheckReports(ApplyEdits(exposition::SerializeProtobuf(families), edits));
  const std::string text = exposition::SerializeText(families);
  Require(utf8::is_valid(text.begin(), text.end()));
  std::set<std::string> series_keys;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("# ")) continue;
    Require(line.starts_with("stepscope_") &&
            series_keys.insert(line.substr(0, line.rfind(' '))).second);
  }
}

void FuzzSegment(const std::string& input) {
  static const TemporaryDirectory directory;
  static const std::string valid = EncodeTemplateSnapshot();
  const auto write_framed = [](const char* name, std::string_view payload) {
    std::filesystem::remove(directory.path() / name);
    Require(ipc::WriteFrame(ipc::CreateSharedFile(directory.path() / name).get(), 0, 0, payload));
  };
  directory.WriteFile("raw.segment", input);
  write_framed("framed.segment", input);
  write_framed("edited.segment", ApplyEdits(valid, input));
  CheckScrape(store::DirectoryReader(directory.path()).ReadSnapshot(std::chrono::hours(1)), input);
  if (const auto config = ipc::DecodeCollectorConfig(input)) {
    Require(ipc::DecodeCollectorConfig(ipc::EncodeCollectorConfig(*config)) == config);
  }
}

}  // namespace
}  // namespace stepscope

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  stepscope::FuzzSegment({reinterpret_cast<const char*>(data), size});
  return 0;
}
