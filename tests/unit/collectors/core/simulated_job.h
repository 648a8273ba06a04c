// The real core around a simulated host, GPU and tracer, in simulated time.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <string>

#include "collectors/core/metrics/aggregator.h"
#include "collectors/core/recording/recorder.h"

namespace stepscope {

class SimulatedJob : recording::RecorderBackend, StreamClock {
 public:
  using LoopEvent = recording::LoopEvent;

  static constexpr TimePoint kStartTime{1000s};

  explicit SimulatedJob(const CollectorConfig& config = {}) {
    recorder_.Configure(config);
    aggregator_.Configure(config);
  }

  // The job's actions. The host runs ahead of the GPU by up to `run_ahead`.
  void LaunchKernels(const std::string& kernel, int64_t count, Duration duration) {
    actual_seconds_[kernel] += ToSeconds(count * duration);
    const NameId name = names_.Intern(kernel);
    while (count > 0) {
      const Duration cost = launch_cost + (tracing_ ? tracing_cost : 0ns);
      // Untraced launches produce no records, so those before the next iteration are batched.
      const int64_t batch_size =
          tracing_
              ? 1
              : std::clamp<int64_t>((next_iteration_ - now_) / std::max(cost, duration), 1, count);
      const TimePoint start = std::max(gpu_busy_until_, now_ + cost);
      gpu_busy_until_ =
          std::max(start + batch_size * duration, now_ + batch_size * cost + duration);
      launch_id_ += batch_size;
      if (tracing_ && misses_launches) {
        ++missed_launch_count_;
      } else if (tracing_) {
        ++traced_launch_count_;
        pending_records_.push_back({now_, start, gpu_busy_until_, launch_id_});
        pending_records_.back().launch_number = launch_id_;
        pending_records_.back().missed_launch_count = missed_launch_count_;
        pending_records_.back().name = name;
      }
      count -= batch_size;
      WaitUntil(std::max(now_ + batch_size * cost, gpu_busy_until_ - run_ahead));
    }
  }
  void OnLoopEvent(LoopEvent::Type type) { recorder_.OnLoopEvent({type}); }
  void EndStep() { OnLoopEvent(LoopEvent::Type::kExplicitStep); }
  void Sleep(Duration duration) { WaitUntil(now_ + duration); }
  void Synchronize() { WaitUntil(gpu_busy_until_); }
  void SetYielded(bool yielded) { recorder_.SetYielded(yielded); }
  void Exit() {
    Synchronize();
    recorder_.EndIntervalAtExit();
    RunIteration(true);
  }

  // The results.
  double GetElapsedSeconds() const { return ToSeconds(now_ - kStartTime); }
  double GetTracingSeconds() const { return ToSeconds(traced_launch_count_ * tracing_cost); }
  double GetOverheadRatio() const { return aggregator_.GetOverheadRatio(); }
  double GetActualSeconds(const std::string& kernel) { return actual_seconds_[kernel]; }
  double GetEstimatedSeconds(const std::string& kernel) {
    const NameId name = names_.Intern(kernel);
    return SumMetric(Metric::kKernelDuration,
                     [&](const SeriesKey& key) { return key.name == name; });
  }
  double SumMetric(Metric metric) const {
    return SumMetric(metric, [](const SeriesKey&) { return true; });
  }
  template <typename Kind>
  double SumMetricByKind(Metric metric, Kind kind) const {
    return SumMetric(metric, [&](const SeriesKey& key) { return key.kind == ToIndex(kind); });
  }
  Series GetHistogram(Metric metric) const {
    Series series;
    aggregator_.totals().at({metric}).CopyTo(series);
    return series;
  }

  Duration launch_cost = 4us;
  Duration tracing_cost = 1us;
  Duration run_ahead = 50ms;
  bool misses_launches = false;  // as while the tracer is paused for a new graph
  std::function<void()> on_iteration_end = [] {};

 private:
  TimePoint GetTime() override { return now_; }
  Stream GetCurrentStream() override { return {this}; }
  uint64_t GetForwardProgress() override { return LoopEvent::kUnknown; }
  void SetTracing(bool tracing) override { tracing_ = tracing; }

  bool RecordEvent(const Stream&, TimePoint) override {
    event_times_.push_back(std::max(now_, gpu_busy_until_));
    return true;
  }
  ReadResult ReadOldestEvent() override {
    const TimePoint time = event_times_.front();
    if (time > now_) return {.pending = true};
    event_times_.pop_front();
    return {.timestamp = StreamTimestamp{time, time.time_since_epoch(), 1}};
  }
  void DiscardOldestEvent() override { event_times_.pop_front(); }

  void WaitUntil(TimePoint time) {
    while (next_iteration_ <= time) {
      now_ = std::max(now_, next_iteration_);
      RunIteration(false);
    }
    now_ = std::max(now_, time);
  }

  void RunIteration(bool is_final) {
    const TimePoint deadline =
        recorder_.UpdateSchedule(aggregator_.GetWorkloadStats(), aggregator_.TakeRecurrences());
    next_iteration_ = std::clamp(deadline, now_ + 1ns, now_ + 100ms);
    metrics::Aggregator::Input input{.now = now_, .has_gpu_records = true, .is_final = is_final};
    for (; !pending_records_.empty() && pending_records_.front().end <= now_;
         pending_records_.pop_front()) {
      input.batch.records.push_back(pending_records_.front());
    }
    input.batch.complete_until =
        pending_records_.empty() ? now_ : pending_records_.front().launch_time;
    input.batch.launch_count = launch_id_;
    input.recorder_output = recorder_.TakeOutput();
    aggregator_.Process(input);
    on_iteration_end();
  }

  double SumMetric(Metric metric, const std::function<bool(const SeriesKey&)>& matches) const {
    double sum = 0;
    for (const auto& [key, distribution] : aggregator_.totals()) {
      if (key.metric == metric && matches(key)) sum += distribution.sum();
    }
    return sum;
  }

  TimePoint now_ = kStartTime;
  TimePoint gpu_busy_until_ = kStartTime;
  TimePoint next_iteration_ = kStartTime;
  bool tracing_ = true;
  int64_t launch_id_ = 0;
  int64_t traced_launch_count_ = 0;
  uint32_t missed_launch_count_ = UINT32_MAX - 100;  // so that it wraps
  std::deque<GpuRecord> pending_records_;
  std::deque<TimePoint> event_times_;
  std::map<std::string, double> actual_seconds_;
  NameTable names_;
  recording::Recorder recorder_{*this, *this, names_, kStartTime};
  metrics::Aggregator aggregator_{names_, *this, kStartTime};
};

}  // namespace stepscope
