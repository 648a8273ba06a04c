// The C API's counters, gauges and histograms.
#include <cmath>

#include "collectors/api/status.h"
#include "collectors/core/recording/user_metrics.h"
#include "collectors/runtime/lifecycle.h"

using stepscope::Metric;
using stepscope::recording::UserMetric;
using stepscope::recording::UserMetrics;

namespace stepscope::api {
namespace {

// The upper bound of the last histogram bucket. It also keeps histogram sums finite.
constexpr double kMaxObservation = 0x1p64;

template <typename Handle>
stepscope_status RegisterMetric(Metric metric, const char* name, Handle** handle) {
  if (handle == nullptr) return STEPSCOPE_ERROR_ARGUMENT;
  *handle = nullptr;
  if (name == nullptr || *name == '\0') return STEPSCOPE_ERROR_ARGUMENT;
  return CallWithStatus([&] {
    *handle = reinterpret_cast<Handle*>(
        runtime::GetProcessGlobals().user_metrics.FindOrCreate(metric, name));
    return *handle != nullptr ? STEPSCOPE_OK : STEPSCOPE_ERROR_TOO_MANY;
  });
}

stepscope_status UpdateMetric(void* handle, void (UserMetric::*update)(double), double value) {
  if (handle == nullptr || !std::isfinite(value)) return STEPSCOPE_ERROR_ARGUMENT;
  return CallWithStatus([&] {
    if (runtime::GetRunningCollector() != nullptr) {
      (static_cast<UserMetric*>(handle)->*update)(value);
    }
    return STEPSCOPE_OK;
  });
}

void IncreaseCounter(UserMetric& (UserMetrics::*counter)(), int64_t count) {
  if (count < 0 || runtime::GetRunningCollector() == nullptr) return;
  (runtime::GetProcessGlobals().user_metrics.*counter)().Increase(static_cast<double>(count));
}

}  // namespace
}  // namespace stepscope::api

namespace api = stepscope::api;

void stepscope_add_samples(int64_t count) { api::IncreaseCounter(&UserMetrics::samples, count); }
void stepscope_add_tokens(int64_t count) { api::IncreaseCounter(&UserMetrics::tokens, count); }

stepscope_status stepscope_gauge_register(const char* name, stepscope_gauge** gauge) {
  return api::RegisterMetric(Metric::kCustomValue, name, gauge);
}

stepscope_status stepscope_histogram_register(const char* name, stepscope_histogram** histogram) {
  return api::RegisterMetric(Metric::kCustomDistribution, name, histogram);
}

stepscope_status stepscope_gauge_set(stepscope_gauge* gauge, double value) {
  return api::UpdateMetric(gauge, &UserMetric::Set, value);
}

stepscope_status stepscope_histogram_observe(stepscope_histogram* histogram, double value) {
  if (value < 0 || value > api::kMaxObservation) return STEPSCOPE_ERROR_ARGUMENT;
  return api::UpdateMetric(histogram, &UserMetric::Observe, value);
}
