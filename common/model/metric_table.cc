#include "common/model/metric_table.h"

#include <algorithm>

namespace stepscope::inline model {
namespace {

constexpr PowersOfTwo kStepSeconds{-10, 8, 1};      // 1 ms to 256 s
constexpr PowersOfTwo kPhaseSeconds{-10, 6, 2};     // 1 ms to 64 s
constexpr PowersOfTwo kKernelSeconds{-18, -4, 2};   // 4 us to 63 ms
constexpr PowersOfTwo kHostSeconds{-17, -5, 3};     // 8 us to 31 ms
constexpr PowersOfTwo kTransferSeconds{-15, 0, 3};  // 31 us to 1 s
constexpr PowersOfTwo kBytes{10, 30, 4};            // 1 KiB to 1 GiB
constexpr PowersOfTwo kTimerSeconds{-18, 4, 2};     // 4 us to 16 s
constexpr PowersOfTwo kCustomValues{-10, 30, 2};    // a thousandth to a billion

std::vector<MetricInfo> MakeTable() {
  using enum Metric;
  using enum MetricType;
  // clang-format off
  return {
      {kSteps, "stepscope_steps_total", kCounter,
       "Parameter updates so far. Exact. Absent when there is no step source."},
      {kSamples, "stepscope_samples_total", kCounter,
       "Samples that this rank has trained on, as the job counts them through the API."},
      {kTokens, "stepscope_tokens_total", kCounter,
       "Tokens that this rank has trained on, as the job counts them through the API."},
      {kStepDuration, "stepscope_step_duration_seconds", kHistogram,
       "Time from the end of one step to the end of the next, as the GPU reached them.",
       {}, kStepSeconds},
      {kStepStartTimestamp, "stepscope_step_start_timestamp_seconds", kGauge,
       "Unix time at which the last timed step started."},
      {kStepEndTimestamp, "stepscope_step_end_timestamp_seconds", kGauge,
       "Unix time at which the last finished step ended."},
      {kPhaseDuration, "stepscope_phase_duration_seconds", kHistogram,
       "Time that each step spent in a phase, as the GPU saw it. For data, the time for which "
       "the GPU went without work.",
       {"phase"}, kPhaseSeconds},
      {kPhaseActive, "stepscope_phase_active", kGauge,
       "1 for the phase that the training thread is in now, else 0.",
       {"phase"}},
      {kKernelDuration, "stepscope_kernel_duration_seconds", kHistogram,
       "GPU time of each kernel, by the op that launched it. Estimated between traced windows.",
       {"UUID", "op", "category", "kernel", "grid", "block", "registers", "static_shared_bytes",
        "dynamic_shared_bytes"},
       kKernelSeconds, Origin::kPerOp},
      {kKernelTime, "stepscope_kernel_time_seconds_total", kCounter,
       "Sum of kernel durations; kernels that overlap count in full. Estimated between traced "
       "windows.",
       {"UUID", "category", "phase"}},
      {kOpHostDuration, "stepscope_op_host_duration_seconds", kHistogram,
       "Host time of each op call, less that of the ops inside it. Estimated between traced "
       "windows.",
       {"op"}, kHostSeconds, Origin::kPerOp},
      {kOpStreamDuration, "stepscope_op_stream_duration_seconds", kHistogram,
       "Time of each op call on its stream, less that of the ops inside it, from events. Unlike "
       "kernel times it includes launch gaps. Estimated between traced windows.",
       {"UUID", "op"}, kKernelSeconds, Origin::kPerOp},
      {kRangeDuration, "stepscope_range_duration_seconds", kHistogram,
       "Host time of each named range. Exact.",
       {"range"}, kTransferSeconds, Origin::kPerOp},
      {kTimerDuration, "stepscope_timer_duration_seconds", kHistogram,
       "Time from each start of a named timer to its stop, as its stream reached them. Exact.",
       {"timer"}, kTimerSeconds},
      {kCustomValue, "stepscope_custom_value", kGauge,
       "The last value that the job has set through the API.",
       {"metric"}},
      {kCustomDistribution, "stepscope_custom_distribution", kHistogram,
       "The values that the job has observed through the API.",
       {"metric"}, kCustomValues},
      {kMemcpySize, "stepscope_memcpy_size_bytes", kHistogram,
       "Size of each copy. Estimated between traced windows.",
       {"UUID", "kind", "host_memory"}, kBytes},
      {kMemcpyDuration, "stepscope_memcpy_duration_seconds", kHistogram,
       "GPU time of each copy. Estimated between traced windows.",
       {"UUID", "kind", "host_memory"}, kTransferSeconds},
      {kMemsetSize, "stepscope_memset_size_bytes", kHistogram,
       "Size of each memset. Estimated between traced windows.",
       {"UUID"}, kBytes},
      {kGpuTime, "stepscope_gpu_time_seconds_total", kCounter,
       "Wall time by what the GPU did for this process; the states add up to wall time. "
       "Estimated between traced windows.",
       {"UUID", "state"}},
      {kCollectives, "stepscope_collectives_total", kCounter,
       "NCCL calls that this rank has made on a communicator. Exact.",
       {"collective", "group"}},
      {kCollectiveBytes, "stepscope_collective_bytes_total", kCounter,
       "Message bytes of those NCCL calls. Exact.",
       {"collective", "group"}},
      {kCollectiveDuration, "stepscope_collective_duration_seconds", kHistogram,
       "GPU time of each NCCL kernel, waiting for peers included. Estimated between traced "
       "windows.",
       {"UUID", "collective"}, kTransferSeconds},
      {kProcessUp, "stepscope_process_up", kGauge,
       "1 while the training process lives, 0 after it has ended.",
       {}, {}, Origin::kReader},
      {kLastUpdateTimestamp, "stepscope_last_update_timestamp_seconds", kGauge,
       "Unix time at which the process last published its figures.",
       {}, {}, Origin::kReader},
      {kLastTracedTimestamp, "stepscope_last_traced_timestamp_seconds", kGauge,
       "Unix time at which the last traced GPU work ended."},
      {kOverheadRatio, "stepscope_overhead_ratio", kGauge,
       "Estimate of the share of the job's time that stepscope costs."},
      {kProcessInfo, "stepscope_process_info", kGauge,
       "Always 1. The labels describe the process, with one series for each GPU that it uses.",
       {"UUID", "gpu_model", "world_size", "step_source"}},
      {kBuildInfo, "stepscope_build_info", kGauge,
       "Always 1. The labels give the versions in the training process.",
       {"version", "framework", "framework_version", "cuda", "cupti", "nccl", "driver"}},
      {kCollectorState, "stepscope_collector_state", kGauge,
       "Always 1. The labels give each collector's state and, unless it is active, the reason.",
       {"collector", "state", "reason"}},
      {kTracedSeconds, "stepscope_traced_seconds_total", kCounter,
       "Wall time that was really traced."},
      {kTracedWindows, "stepscope_traced_windows_total", kCounter,
       "Unbroken stretches of tracing. The more there are, the better the estimates."},
      {kDroppedRecords, "stepscope_dropped_records_total", kCounter,
       "Records that were lost or refused.",
       {"reason"}},
      {kInternalErrors, "stepscope_internal_errors_total", kCounter,
       "Exceptions and failed calls that the library handled inside the training process.",
       {"component"}},
  };
  // clang-format on
}

}  // namespace

std::span<const MetricInfo> GetMetricTable() {
  // Never destroyed: the collector's last snapshot is written while the process exits.
  static const auto* const table = new std::vector<MetricInfo>(MakeTable());
  return *table;
}

const MetricInfo& GetMetricInfo(Metric metric) {
  return GetMetricTable()[static_cast<size_t>(metric)];
}

const MetricInfo* FindMetric(std::string_view name) {
  const auto table = GetMetricTable();
  const auto found = std::ranges::find(table, name, &MetricInfo::name);
  return found == table.end() ? nullptr : &*found;
}

}  // namespace stepscope::inline model
