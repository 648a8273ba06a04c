#include "collectors/core/types/series_map.h"

#include <cmath>

#include "common/model/histogram_buckets.h"

namespace stepscope::inline types {

void Distribution::Observe(double value) {
  if (value <= 0) {
    ++zero_count_;
    return;
  }
  const int32_t bucket = GetBucketIndex(value);
  ExtendBucketRange(bucket, bucket);
  ++counts_[bucket - first_bucket_];
  sum_ += value;
}

void Distribution::Add(const Distribution& other, double weight) {
  sum_ += other.sum_ * weight;
  zero_count_ += other.zero_count_ * weight;
  if (other.counts_.empty()) return;
  ExtendBucketRange(other.first_bucket_,
                    other.first_bucket_ + static_cast<int32_t>(other.counts_.size()) - 1);
  const size_t offset = other.first_bucket_ - first_bucket_;
  for (size_t i = 0; i < other.counts_.size(); ++i)
    counts_[offset + i] += other.counts_[i] * weight;
}

void Distribution::CopyTo(Series& series) const {
  series.value = sum_;
  series.zero_count = std::llround(zero_count_);
  for (size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] < 0.5) continue;
    series.buckets.push_back(
        {first_bucket_ + static_cast<int32_t>(i), static_cast<uint64_t>(std::llround(counts_[i]))});
  }
}

void Distribution::ExtendBucketRange(int32_t first, int32_t last) {
  if (counts_.empty()) first_bucket_ = first;
  if (first < first_bucket_) {
    counts_.insert(counts_.begin(), first_bucket_ - first, 0);
    first_bucket_ = first;
  }
  const size_t required_size = last - first_bucket_ + 1;
  if (required_size > counts_.size()) counts_.resize(required_size);
}

void MergeSeries(const SeriesMap& source, double weight, SeriesMap& target) {
  for (const auto& [key, distribution] : source) target[key].Add(distribution, weight);
}

}  // namespace stepscope::inline types
