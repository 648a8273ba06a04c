// The exponential scale of every histogram: Prometheus's native schema 4.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace stepscope::inline model {

// Bucket i holds (2^((i-1)/16), 2^(i/16)]. Neighbouring bounds differ by 4.4%, which bounds the
// error of any quantile.
inline constexpr int kHistogramSchema = 4;
inline constexpr int kBucketsPerOctave = 1 << kHistogramSchema;
inline constexpr int32_t kMinBucket = -64 * kBucketsPerOctave;
inline constexpr int32_t kMaxBucket = 64 * kBucketsPerOctave;

// `value` must be positive. Values outside the scale are clamped to its first or last bucket.
inline int32_t GetBucketIndex(double value) {
  const double index = std::ceil(std::log2(value) * kBucketsPerOctave);
  return static_cast<int32_t>(std::clamp<double>(index, kMinBucket, kMaxBucket));
}

inline double GetBucketUpperBound(int32_t bucket) {
  return std::exp2(static_cast<double>(bucket) / kBucketsPerOctave);
}

}  // namespace stepscope::inline model
