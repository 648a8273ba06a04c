#include "collectors/runtime/status_tracker.h"

#include "collectors/sources/nvtx/nvtx_source.h"
#include "common/base/log.h"

namespace stepscope::runtime {

void StatusTracker::UpdateStatus(ProcessStatus& status) {
  background_thread_.Check();
  const auto set_state = [&](CollectorId id, CollectorState state) {
    if (std::exchange(status.states[ToIndex(id)], state) == state && !is_first_update_) return;
    LogDebug("collector={} state={} reason={}", kCollectorLabels[ToIndex(id)],
             kAvailabilityLabels[ToIndex(state.state)], kStateReasonLabels[ToIndex(state.reason)]);
  };
  const StepSource previous_source = status.loop.source;
  status.loop = recorder_.GetStatus();
  if (status.loop.source != previous_source) {
    LogDebug("step_source={} at step {}", kStepSourceLabels[ToIndex(status.loop.source)],
             status.loop.step_count);
  }
  set_state(CollectorId::kCupti, globals_.gpu_runtime.is_hip()
                                     ? CollectorState::Off(StateReason::kAmdGpu)
                                     : sources_.tracer.GetState());
  const CollectorState op_events = op_events_.Update();
  AddNewGpus(status.gpus);
  set_state(CollectorId::kOpEvents, op_events.active() && status.gpus.empty()
                                        ? CollectorState::Off(StateReason::kNoGpu)
                                        : op_events);
  set_state(CollectorId::kTorch, globals_.torch_hooks.GetState());
  set_state(CollectorId::kNvtx, nvtx::GetState());
  set_state(CollectorId::kSteps, status.loop.steps_state);
  set_state(CollectorId::kCollectives, status.loop.collectives_state);
  is_first_update_ = false;

  status.saw_xla = nvtx::HasSeenXla();
  status.cupti_version = cupti_attached_ ? std::to_string(sources_.tracer.api().version) : "";
  status.driver_version = globals_.gpu_runtime.driver_version();
  status.user_series = globals_.user_metrics.ToSeries();
}

void StatusTracker::AddNewGpus(std::map<uint8_t, Gpu>& gpus) {
  const auto lacks_records = [&] {
    return !sources_.tracer.GetState().active() || op_events_.Update().active();
  };
  std::vector<uint8_t> devices;
  // A context does not imply GPU work, but it is the best indicator when there are no records.
  if (lacks_records()) devices = globals_.gpu_runtime.ListActiveDevices();
  if (!lacks_records()) devices.clear();  // CUDA initialized in the meantime, and CUPTI attached
  std::ranges::copy(aggregator_.ListDevices(), std::back_inserter(devices));
  for (const uint8_t device : devices) {
    if (gpus.contains(device)) continue;
    const Gpu& gpu = gpus[device] = globals_.gpu_runtime.GetDeviceInfo(device);
    LogDebug("GPU {} is in use: uuid={} model={}", device, gpu.uuid, gpu.model);
  }
}

}  // namespace stepscope::runtime
