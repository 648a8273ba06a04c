#pragma once

#include <deque>

namespace stepscope::estimation {

// The measured cost of a window for this job and machine, as a multiple of the cost that WorkCounts
// predicts. Background thread only.
class CostScale {
 public:
  // `measured_seconds` is how much longer a window's work took than the same work untraced.
  void AddSample(double measured_seconds, double predicted_seconds);
  // Returns 1 unless the samples differ significantly from the prediction.
  double value() const { return value_; }

 private:
  std::deque<double> ratios_;
  double value_ = 1;
};

}  // namespace stepscope::estimation
