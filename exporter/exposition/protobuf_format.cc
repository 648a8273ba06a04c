#include <protozero/pbf_writer.hpp>

#include "common/model/histogram_buckets.h"
#include "exporter/exposition/classic_buckets.h"
#include "exporter/exposition/formats.h"
#include "exporter/exposition/protobuf_fields.h"

namespace stepscope::exposition {
namespace {

using protozero::pbf_writer;

// Below the scale's first bucket. A nonzero threshold marks even an empty histogram as native.
constexpr double kZeroBucketWidth = 0x1p-128;

void AddText(pbf_writer& out, uint32_t field, std::string_view text) {
  out.add_string(field, text.data(), text.size());
}

void AddNativeBuckets(std::span<const Bucket> buckets, pbf_writer& out) {
  int32_t next_index = 0;
  for (size_t first = 0, end = 0; first < buckets.size(); first = end) {
    end = first + 1;
    while (end < buckets.size() && buckets[end].index == buckets[end - 1].index + 1) ++end;
    pbf_writer span(out, proto::kPositiveSpan);
    span.add_sint32(proto::kOffset, buckets[first].index - next_index);
    span.add_uint32(proto::kLength, static_cast<uint32_t>(end - first));
    next_index = buckets[end - 1].index + 1;
  }
  protozero::packed_field_sint64 deltas(out, proto::kPositiveDelta);
  uint64_t previous = 0;
  for (const Bucket& bucket : buckets) {
    deltas.add_element(static_cast<int64_t>(bucket.count - previous));
    previous = bucket.count;
  }
}

void AddHistogram(const Series& series, std::span<const double> bounds, pbf_writer& metric) {
  pbf_writer out(metric, proto::kHistogram);
  const std::vector<uint64_t> counts = ComputeCumulativeCounts(series, bounds);
  out.add_uint64(proto::kSampleCount, counts.back());
  out.add_double(proto::kSampleSum, series.value);
  for (size_t i = 0; i < bounds.size(); ++i) {
    pbf_writer bucket(out, proto::kClassicBucket);
    bucket.add_uint64(proto::kCumulativeCount, counts[i]);
    bucket.add_double(proto::kUpperBound, bounds[i]);
  }
  out.add_sint32(proto::kSchema, kHistogramSchema);
  out.add_double(proto::kZeroThreshold, kZeroBucketWidth);
  out.add_uint64(proto::kZeroCount, series.zero_count);
  AddNativeBuckets(series.buckets, out);
}

void AddSample(const Family& family, const Sample& sample, pbf_writer& parent) {
  pbf_writer out(parent, proto::kMetric);
  for (const auto& [name, value] : sample.labels) {
    pbf_writer label(out, proto::kLabel);
    AddText(label, proto::kLabelName, name);
    AddText(label, proto::kLabelValue, value);
  }
  if (sample.histogram != nullptr) {
    AddHistogram(*sample.histogram, family.bounds, out);
  } else {
    pbf_writer(out, family.type == MetricType::kCounter ? proto::kCounter : proto::kGauge)
        .add_double(proto::kValue, sample.value);
  }
}

proto::FamilyType ToProtobufType(MetricType type) {
  if (type == MetricType::kCounter) return proto::kCounterType;
  return type == MetricType::kGauge ? proto::kGaugeType : proto::kHistogramType;
}

}  // namespace

std::string SerializeProtobuf(std::span<const Family> families) {
  std::string body;
  for (const Family& family : families) {
    std::string message;
    pbf_writer out(message);
    AddText(out, proto::kName, family.name);
    AddText(out, proto::kHelp, family.help);
    out.add_enum(proto::kType, ToProtobufType(family.type));
    for (const Sample& sample : family.samples) AddSample(family, sample, out);
    protozero::add_varint_to_buffer(&body, message.size());
    body += message;
  }
  return body;
}

}  // namespace stepscope::exposition
