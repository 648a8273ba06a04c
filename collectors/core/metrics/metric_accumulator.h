#pragma once

#include "collectors/core/attribution/attributed_interval.h"
#include "collectors/core/estimation/estimator.h"
#include "collectors/core/metrics/capped_series_store.h"
#include "collectors/core/metrics/step_times.h"
#include "collectors/core/types/pipeline_input.h"

namespace stepscope::metrics {

// The last stage of the pipeline. It accumulates exact measurements and estimates into the
// process's cumulative series. Background thread only.
class MetricAccumulator {
 public:
  explicit MetricAccumulator(const NameTable& names) : names_(names) {}

  void Configure(const CollectorConfig& config) { totals_.set_max_series(config.max_op_series); }

  // Each iteration starts with this call and ends with Commit.
  void AddIngestResult(const PipelineInput& input, const attribution::IngestResult& result,
                       Duration median_step_duration);
  void AddInterval(const attribution::AttributedInterval& interval, Duration median_step_duration);
  // Adds the iteration's exact measurements and `estimates` to totals().
  void Commit(const PipelineInput& input, estimation::Estimates estimates,
              Duration median_step_duration);

  const SeriesMap& totals() const { return totals_.series(); }
  const StepTimes& step_times() const { return step_times_; }

 private:
  void ObserveStep(const attribution::FinishedStep& step, Duration median_step_duration);
  void CountDroppedRecords(DropReason reason, uint64_t record_count);

  const NameTable& names_;
  size_t applied_alias_count_ = 0;
  bool has_gpu_records_ = false;
  SeriesMap exact_series_;  // of the current iteration
  StepTimes step_times_;
  CappedSeriesStore totals_;
};

}  // namespace stepscope::metrics
