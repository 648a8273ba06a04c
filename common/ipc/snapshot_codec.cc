#include "common/ipc/snapshot_codec.h"

#include <algorithm>
#include <cmath>

#include "common/ipc/field_numbers.h"
#include "common/ipc/wire.h"
#include "common/model/histogram_buckets.h"

namespace stepscope::ipc {
namespace {

// Low enough that the sum of a series's bucket counts cannot overflow.
constexpr int64_t kMaxCount = int64_t{1} << 50;
constexpr size_t kMaxLabels = 32;

struct InvalidSnapshot : protozero::exception {};

void RequireValid(bool condition) {
  if (!condition) throw InvalidSnapshot();
}

std::string ReadLabel(protozero::pbf_reader& in) {
  const protozero::data_view text = in.get_view();
  RequireValid(text.size() <= kMaxLabelBytes);
  return text.to_string();
}

void ReadBuckets(protozero::pbf_reader& in, std::vector<Bucket>& buckets) {
  auto numbers = in.get_packed_sint64();
  if (buckets.empty()) buckets.reserve(numbers.size() / 2);
  while (!numbers.empty()) {
    const int64_t index = numbers.front();
    numbers.drop_front();
    RequireValid(!numbers.empty());
    const int64_t count = numbers.front();
    numbers.drop_front();
    RequireValid(index >= kMinBucket && index <= kMaxBucket && count >= 0 && count <= kMaxCount);
    RequireValid(buckets.empty() || buckets.back().index < index);
    buckets.push_back({static_cast<int32_t>(index), static_cast<uint64_t>(count)});
  }
}

BoundExcess ReadBoundExcess(protozero::pbf_reader in) {
  BoundExcess excess;
  while (in.next()) {
    switch (in.tag_and_type()) {
      case wire::Double(BoundExcessField::kBound):
        excess.bound = in.get_double();
        break;
      case wire::Varint(BoundExcessField::kCount):
        excess.count = in.get_uint64();
        break;
      default:
        in.skip();
    }
  }
  RequireValid(excess.bound > 0 && excess.count <= kMaxCount);
  return excess;
}

void ReadSeries(protozero::pbf_reader in, std::vector<Series>& decoded_series) {
  Series series;
  const MetricInfo* info = nullptr;
  while (in.next()) {
    switch (in.tag_and_type()) {
      case wire::Bytes(SeriesField::kName): {
        const protozero::data_view name = in.get_view();
        info = FindMetric({name.data(), name.size()});
        break;
      }
      case wire::Bytes(SeriesField::kLabel):
        RequireValid(series.labels.size() < kMaxLabels);
        series.labels.push_back(ReadLabel(in));
        break;
      case wire::Double(SeriesField::kValue):
        series.value = in.get_double();
        break;
      case wire::Varint(SeriesField::kZeroCount):
        series.zero_count = in.get_uint64();
        break;
      case wire::Bytes(SeriesField::kIndexCountPairs):
        ReadBuckets(in, series.buckets);
        break;
      case wire::Bytes(SeriesField::kBoundExcess):
        RequireValid(series.bound_excesses.size() < kMaxBoundExcesses);
        series.bound_excesses.push_back(ReadBoundExcess(in.get_message()));
        break;
      default:
        in.skip();
    }
  }
  if (info == nullptr) return;
  RequireValid(info->origin != Origin::kReader && series.labels.size() == info->labels.size());
  RequireValid(std::isfinite(series.value) &&
               (info->type == MetricType::kGauge || series.value >= 0));
  RequireValid(series.zero_count <= kMaxCount && decoded_series.size() < kMaxSeriesPerSnapshot);
  series.metric = info->id;
  decoded_series.push_back(std::move(series));
}

void WriteSeries(const Series& series, protozero::pbf_writer& parent) {
  protozero::pbf_writer out(parent, SnapshotField::kSeries);
  const std::string_view name = GetMetricInfo(series.metric).name;
  out.add_string(SeriesField::kName, name.data(), name.size());
  for (const std::string& label : series.labels) {
    out.add_bytes(SeriesField::kLabel, label.data(), std::min(label.size(), kMaxLabelBytes));
  }
  out.add_double(SeriesField::kValue, series.value);
  if (series.zero_count != 0) out.add_uint64(SeriesField::kZeroCount, series.zero_count);
  for (const BoundExcess& excess : series.bound_excesses) {
    protozero::pbf_writer message(out, SeriesField::kBoundExcess);
    message.add_double(BoundExcessField::kBound, excess.bound);
    message.add_uint64(BoundExcessField::kCount, excess.count);
  }
  protozero::packed_field_sint64 pairs(out, SeriesField::kIndexCountPairs);
  for (const Bucket& bucket : series.buckets) {
    pairs.add_element(bucket.index);
    pairs.add_element(static_cast<int64_t>(bucket.count));
  }
}

}  // namespace

std::string EncodeSnapshot(const Snapshot& snapshot) {
  std::string bytes;
  protozero::pbf_writer out(bytes);
  out.add_bytes(SnapshotField::kTrainingJob, snapshot.training_job.substr(0, kMaxLabelBytes));
  out.add_bytes(SnapshotField::kRank, snapshot.rank.substr(0, kMaxLabelBytes));
  out.add_uint32(SnapshotField::kLocalRank, snapshot.local_rank);
  out.add_int64(SnapshotField::kStarted, snapshot.started_unix_ns);
  out.add_int64(SnapshotField::kUpdated, snapshot.updated_unix_ns);
  out.add_bytes(SnapshotField::kRunId, snapshot.run_id.substr(0, kMaxLabelBytes));
  for (const Series& series : snapshot.series) WriteSeries(series, out);
  return bytes;
}

std::optional<Snapshot> DecodeSnapshot(std::string_view bytes) try {
  Snapshot snapshot;
  protozero::pbf_reader in(bytes.data(), bytes.size());
  while (in.next()) {
    switch (in.tag_and_type()) {
      case wire::Bytes(SnapshotField::kTrainingJob):
        snapshot.training_job = ReadLabel(in);
        break;
      case wire::Bytes(SnapshotField::kRank):
        snapshot.rank = ReadLabel(in);
        break;
      case wire::Varint(SnapshotField::kLocalRank):
        snapshot.local_rank = in.get_uint32();
        break;
      case wire::Varint(SnapshotField::kStarted):
        snapshot.started_unix_ns = in.get_int64();
        break;
      case wire::Varint(SnapshotField::kUpdated):
        snapshot.updated_unix_ns = in.get_int64();
        break;
      case wire::Bytes(SnapshotField::kRunId):
        snapshot.run_id = ReadLabel(in);
        break;
      case wire::Bytes(SnapshotField::kSeries):
        ReadSeries(in.get_message(), snapshot.series);
        break;
      default:
        in.skip();
    }
  }
  return snapshot;
} catch (const protozero::exception&) {
  return std::nullopt;
}

}  // namespace stepscope::ipc
