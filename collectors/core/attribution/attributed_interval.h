// The output of the attribution stage.
#pragma once

#include <optional>
#include <vector>

#include "collectors/core/attribution/step_assembler.h"
#include "collectors/core/types/gpu_record.h"
#include "collectors/core/types/tracing_interval.h"
#include "collectors/core/types/window_profile.h"

namespace stepscope::attribution {

// The results of one iteration that do not wait for an interval to complete.
struct IngestResult {
  SeriesMap range_durations;
  uint64_t invalid_record_count = 0;
  // The steps whose times do not depend on GPU records. Each appears again in its interval.
  std::vector<FinishedStep> steps;
};

// The work of a traced interval.
struct TracedWork {
  GpuRecords records;
  WindowProfile profile;
  bool opens_window = false;
  bool lossy = false;  // see RecordBatch
  uint64_t unrepairable_record_count = 0;
};

// The step that an interval ends.
struct AttributedStep : FinishedStep {
  Duration host_duration{};
  bool has_missing_records = false;  // if it was traced
  bool already_reported = false;     // in IngestResult::steps
};

// A complete interval with its work and its step.
struct AttributedInterval : TracingInterval {
  std::optional<TracedWork> work;      // if `traced`
  std::optional<AttributedStep> step;  // if `ends_step`
  // The wall time since the previous interval that had one, as the GPU reached their ends. It is
  // std::nullopt inside a regular step, which is accounted for at its end.
  std::optional<Duration> wall_time;
};

}  // namespace stepscope::attribution
