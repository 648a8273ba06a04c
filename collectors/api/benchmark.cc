// The C API's benchmarks, implemented with its timers.
#include <algorithm>
#include <cmath>
#include <format>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "collectors/api/status.h"

namespace stepscope::api {
namespace {

constexpr int kMaxRunCount = 100'000;

using TimerPointer = std::unique_ptr<stepscope_timer, decltype(&stepscope_timer_destroy)>;

// Interpolates linearly between the two nearest elements of `sorted`, which must not be empty.
double ComputeQuantile(std::span<const double> sorted, double quantile) {
  const double position = quantile * static_cast<double>(sorted.size() - 1);
  const auto lower_index = static_cast<size_t>(position);
  const size_t upper_index = std::min(lower_index + 1, sorted.size() - 1);
  return std::lerp(sorted[lower_index], sorted[upper_index], position - std::floor(position));
}

stepscope_status SummarizeTimers(std::span<const TimerPointer> timers,
                                 stepscope_benchmark_result& result) {
  std::vector<double> durations;
  for (const TimerPointer& timer : timers) {
    if (const auto error = stepscope_timer_elapsed(timer.get(), 1, &durations.emplace_back())) {
      return error;
    }
  }
  std::ranges::sort(durations);
  result = {ComputeQuantile(durations, 0.5),
            ComputeQuantile(durations, 0.75) - ComputeQuantile(durations, 0.25), durations.front(),
            durations.back()};
  return STEPSCOPE_OK;
}

std::string FormatTable(std::span<const char* const> cases,
                        const stepscope_benchmark_result* result) {
  std::string table = "   median us     spread us        min us        max us  case\n";
  for (const char* name : cases) {
    for (const double seconds : {result->median_seconds, result->spread_seconds,
                                 result->min_seconds, result->max_seconds}) {
      table += std::format("{:12.2f}  ", seconds * 1e6);
    }
    table.append(name != nullptr ? name : "").push_back('\n');
    ++result;
  }
  return table;
}

}  // namespace
}  // namespace stepscope::api

namespace api = stepscope::api;

stepscope_status stepscope_benchmark(int (*run)(void*), void* context, void* stream, int warm_up,
                                     int runs, const char* publish_as,
                                     stepscope_benchmark_result* result) {
  if (run == nullptr || result == nullptr || warm_up < 0 || runs < 1 || runs > api::kMaxRunCount) {
    return STEPSCOPE_ERROR_ARGUMENT;
  }
  return api::CallWithStatus([&] {
    std::vector<api::TimerPointer> timers;
    timers.reserve(runs);
    for (int i = 0; i < runs; ++i) {
      stepscope_timer* timer = nullptr;
      if (const auto error = stepscope_timer_create(STEPSCOPE_EVENT_TIMER, publish_as, &timer)) {
        return error;
      }
      timers.emplace_back(timer, stepscope_timer_destroy);
    }
    for (int i = 0; i < warm_up; ++i) {
      if (run(context) != 0) return STEPSCOPE_ERROR_CANCELLED;
    }
    // All runs are queued before any is read, so that the GPU is not idle between them.
    for (const api::TimerPointer& timer : timers) {
      if (const auto error = stepscope_timer_start(timer.get(), stream)) return error;
      if (run(context) != 0) return STEPSCOPE_ERROR_CANCELLED;
      if (const auto error = stepscope_timer_stop(timer.get())) return error;
    }
    return api::SummarizeTimers(timers, *result);
  });
}

size_t stepscope_benchmark_table(const char* const* cases,
                                 const stepscope_benchmark_result* results, size_t count,
                                 char* text, size_t size) {
  std::string table;
  stepscope::CatchExceptions(stepscope::Component::kApi, [&] {
    table = api::FormatTable({cases, cases && results ? count : 0}, results);
  });
  if (text != nullptr && size > 0) text[table.copy(text, size - 1)] = '\0';
  return table.size();
}
