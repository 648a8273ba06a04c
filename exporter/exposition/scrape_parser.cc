#include "exporter/exposition/scrape_parser.h"

#include <algorithm>
#include <map>

#include "common/ipc/snapshot_codec.h"
#include "common/ipc/wire.h"
#include "common/model/normalize.h"
#include "exporter/exposition/families.h"
#include "exporter/exposition/protobuf_fields.h"

namespace stepscope::exposition {
namespace {

using protozero::pbf_reader;

struct ScrapedSample {
  std::map<std::string, std::string, std::less<>> labels;
  Series series;
};

// Returns a reader positioned at the first field with this tag and type.
std::optional<pbf_reader> FindField(pbf_reader message, uint32_t tag_and_type) {
  for (; message.next(); message.skip()) {
    if (message.tag_and_type() == tag_and_type) return message;
  }
  return std::nullopt;
}

pbf_reader RequireField(const pbf_reader& message, uint32_t tag_and_type) {
  if (const auto field = FindField(message, tag_and_type)) return *field;
  throw protozero::exception();
}

std::vector<pbf_reader> ReadMessages(pbf_reader message, uint32_t tag) {
  std::vector<pbf_reader> found;
  while (message.next(tag, protozero::pbf_wire_type::length_delimited)) {
    found.push_back(message.get_message());
  }
  return found;
}

void ReadHistogram(const pbf_reader& histogram, Series& series) {
  series.value = RequireField(histogram, ipc::wire::Double(proto::kSampleSum)).get_double();
  series.zero_count = RequireField(histogram, ipc::wire::Varint(proto::kZeroCount)).get_uint64();
  auto packed = FindField(histogram, ipc::wire::Bytes(proto::kPositiveDelta));
  if (!packed) return;
  auto deltas = packed->get_packed_sint64();
  uint32_t index = 0;  // unsigned, so that an invalid offset wraps and is rejected later
  uint64_t count = 0;
  for (const pbf_reader& span : ReadMessages(histogram, proto::kPositiveSpan)) {
    index += RequireField(span, ipc::wire::Varint(proto::kOffset)).get_sint32();
    uint32_t length = RequireField(span, ipc::wire::Varint(proto::kLength)).get_uint32();
    for (; length > 0 && !deltas.empty(); --length, deltas.drop_front()) {
      count += deltas.front();
      series.buckets.push_back({static_cast<int32_t>(index++), count});
    }
  }
}

ScrapedSample ReadSample(const pbf_reader& metric) {
  ScrapedSample sample;
  for (const pbf_reader& label : ReadMessages(metric, proto::kLabel)) {
    sample.labels[RequireField(label, ipc::wire::Bytes(proto::kLabelName)).get_string()] =
        RequireField(label, ipc::wire::Bytes(proto::kLabelValue)).get_string();
  }
  for (const uint32_t field_number : {proto::kGauge, proto::kCounter}) {
    for (const pbf_reader& value : ReadMessages(metric, field_number)) {
      sample.series.value = RequireField(value, ipc::wire::Double(proto::kValue)).get_double();
    }
  }
  for (const pbf_reader& histogram : ReadMessages(metric, proto::kHistogram)) {
    ReadHistogram(histogram, sample.series);
  }
  return sample;
}

// Returns 0 for a value outside the range of int64_t, which no real time or count is.
int64_t ToInteger(double value) { return value > 0 && value < 9e18 ? int64_t(value) : 0; }

class DirectorySnapshotBuilder {
 public:
  void AddFamily(const pbf_reader& family) {
    const std::string name = RequireField(family, ipc::wire::Bytes(proto::kName)).get_string();
    const MetricInfo* row = FindMetric(name);
    if (row == nullptr && name != kSkippedFilesMetric) return;
    for (const pbf_reader& metric : ReadMessages(family, proto::kMetric)) {
      ScrapedSample sample = ReadSample(metric);
      row != nullptr ? AddToProcess(*row, sample) : AddSkipped(sample);
    }
  }

  std::optional<DirectorySnapshot> BuildSnapshot() {
    for (Process& process : contents_.processes) {
      // The round trip applies the segment decoder's validation.
      std::optional<Snapshot> checked = ipc::DecodeSnapshot(ipc::EncodeSnapshot(process.snapshot));
      if (!checked) return std::nullopt;
      process.snapshot = std::move(*checked);
      NormalizeSnapshot(process.snapshot);
      process.rank = process.snapshot.rank;
    }
    return std::move(contents_);
  }

 private:
  void AddSkipped(ScrapedSample& sample) {
    const auto reason = std::ranges::find(kSkipReasonNames, sample.labels["reason"]);
    if (reason == kSkipReasonNames.end()) return;
    contents_.skipped.at(reason - kSkipReasonNames.begin()) = ToInteger(sample.series.value);
  }

  void AddToProcess(const MetricInfo& row, ScrapedSample& sample) {
    Process& process = FindOrAddProcess(sample.labels["training_job"], sample.labels["rank"]);
    if (row.id == Metric::kProcessUp) {
      process.alive = sample.series.value != 0;
    } else if (row.id == Metric::kLastUpdateTimestamp) {
      process.snapshot.updated_unix_ns = ToInteger(sample.series.value * 1e9);
    } else {
      sample.series.metric = row.id;
      sample.series.labels.resize(row.labels.size());
      for (const std::string_view label : row.labels) {
        SetLabel(sample.series, label, sample.labels[std::string(label)]);
      }
      process.snapshot.series.push_back(std::move(sample.series));
    }
  }

  Process& FindOrAddProcess(const std::string& job, const std::string& rank) {
    const auto [entry, is_new] =
        process_indexes_.try_emplace({job, rank}, contents_.processes.size());
    if (is_new) contents_.processes.push_back({.snapshot = {job, rank}});
    return contents_.processes[entry->second];
  }

  DirectorySnapshot contents_;
  std::map<std::pair<std::string, std::string>, size_t> process_indexes_;
};

}  // namespace

std::optional<DirectorySnapshot> ParseScrape(std::string_view scrape) try {
  DirectorySnapshotBuilder builder;
  const char* const end = scrape.data() + scrape.size();
  for (const char* next = scrape.data(); next != end;) {
    const uint64_t size = protozero::decode_varint(&next, end);
    if (size > static_cast<uint64_t>(end - next)) return std::nullopt;
    builder.AddFamily(pbf_reader(next, size));
    next += size;
  }
  return builder.BuildSnapshot();
} catch (const protozero::exception&) {
  return std::nullopt;
}

}  // namespace stepscope::exposition
