#include "collectors/core/metrics/aggregator.h"

#include <utility>

namespace stepscope::metrics {

Aggregator::Aggregator(const NameTable& names, StreamClock& clock, TimePoint now)
    : attributor_(names, clock, now), accumulator_(names) {
  Configure({});
}

void Aggregator::Configure(const CollectorConfig& config) {
  attributor_.Configure(config);
  estimator_.Configure(config);
  accumulator_.Configure(config);
}

void Aggregator::Process(const Input& input) {
  background_thread_.Check();
  estimator_.SetHasGpuRecords(input.has_gpu_records);
  Duration median = GetMedianStepDuration();
  accumulator_.AddIngestResult(input, attributor_.Ingest(input), median);
  // Each interval passes through all stages before the next, because it may change the median.
  while (auto interval = attributor_.TakeCompleteInterval(median)) {
    accumulator_.AddInterval(*interval, median);
    estimator_.AddInterval(std::move(*interval));
    median = GetMedianStepDuration();
  }
  estimator_.AddUnobservedTime(attributor_.TakeOverdueWallTime(input.now, median));
  if (input.is_final) {
    estimator_.AddFinalGaps(input.batch.launch_count);
    estimator_.AddInterval(attributor_.TakeExitInterval());
  }
  attributor_.EndIteration(input.now);
  accumulator_.Commit(input, estimator_.TakeEstimates(input.flush), median);
}

WorkloadStats Aggregator::GetWorkloadStats() const {
  WorkloadStats workload;
  attributor_.FillWorkloadStats(workload);
  estimator_.FillWorkloadStats(workload);
  return workload;
}

}  // namespace stepscope::metrics
