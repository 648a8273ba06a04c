#include "collectors/runtime/publisher.h"

#include <format>
#include <utility>

#include "common/base/log.h"

namespace stepscope::runtime {
namespace {

void LogWarning(std::string_view message) {
  LogToStderr(std::format("{}. The job is not affected.", message));
}

}  // namespace

void Publisher::Publish(Snapshot snapshot, const ProcessStatus& status) {
  background_thread_.Check();
  snapshot.run_id = run_id_;
  WriteSegment(snapshot);
  WarnIfCuptiUnavailable(status);
}

void Publisher::WriteSegment(const Snapshot& snapshot) {
  const std::error_code error = writer_.Publish(snapshot);
  if (std::exchange(last_write_result_, error) != error) {
    LogDebug("publishing {} series to {}: {}", snapshot.series.size(), directory_, error.message());
  }
  if (error && !std::exchange(warned_about_directory_, true)) {
    LogWarning(std::format("cannot write to {} ({}), so no metrics are exported", directory_,
                           error.message()));
  }
}

void Publisher::WarnIfCuptiUnavailable(const ProcessStatus& status) {
  const CollectorState& state = status.GetState(CollectorId::kCupti);
  if (state.state != Availability::kUnavailable || status.gpus.empty()) return;
  if (std::exchange(warned_about_cupti_, true)) return;
  const std::string cause = tracer_.GetErrorMessage();
  LogWarning(std::format("no kernel or copy metrics: CUPTI is unavailable ({}{}{})",
                         kStateReasonLabels[ToIndex(state.reason)], cause.empty() ? "" : ": ",
                         cause));
}

}  // namespace stepscope::runtime
