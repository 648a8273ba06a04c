// The field numbers of the messages in Prometheus's io.prometheus.client schema.
#pragma once

#include <cstdint>

namespace stepscope::exposition::proto {

enum FamilyField : uint32_t { kName = 1, kHelp = 2, kType = 3, kMetric = 4 };
enum FamilyType : int32_t { kCounterType = 0, kGaugeType = 1, kHistogramType = 4 };
enum MetricField : uint32_t { kLabel = 1, kGauge = 2, kCounter = 3, kHistogram = 7 };
enum LabelField : uint32_t { kLabelName = 1, kLabelValue = 2 };
enum ValueField : uint32_t { kValue = 1 };
enum BucketField : uint32_t { kCumulativeCount = 1, kUpperBound = 2 };
enum SpanField : uint32_t { kOffset = 1, kLength = 2 };
enum HistogramField : uint32_t {
  kSampleCount = 1,
  kSampleSum = 2,
  kClassicBucket = 3,
  kSchema = 5,
  kZeroThreshold = 6,
  kZeroCount = 7,
  kPositiveSpan = 12,
  kPositiveDelta = 13,
};

}  // namespace stepscope::exposition::proto
