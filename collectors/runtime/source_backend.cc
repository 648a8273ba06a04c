#include "collectors/runtime/source_backend.h"

#include <format>

#include "common/base/log.h"

namespace stepscope::runtime {

Stream SourceBackend::GetCurrentStream() {
  identity_.Refresh(globals_.torch_hooks.process_group());
  return QueryStream(kFrameworkStream);
}

Stream SourceBackend::GetLoopStream(recording::LoopEvent::Type type) {
  // Here, because this runs on a job's thread at every step.
  identity_.Refresh(globals_.torch_hooks.process_group());
  return globals_.torch_hooks.GetLoopStream(globals_.gpu_runtime, type);
}

Stream SourceBackend::QueryStream(StreamHandle handle) {
  const platform::GpuRuntime& gpu_runtime = globals_.gpu_runtime;
  if (handle != kFrameworkStream) return gpu_runtime.QueryStream(reinterpret_cast<void*>(handle));
  const std::optional<void*> stream =
      globals_.torch_hooks.GetCurrentStream(gpu_runtime.GetCurrentDevice());
  return stream ? gpu_runtime.QueryStream(*stream) : Stream{};
}

void SourceBackend::SetTracing(bool tracing) {
  sources_.tracer.SetInWindow(tracing);
  globals_.torch_hooks.SetInWindow(tracing);
}

uint64_t SourceBackend::BeginTiming(NameId op, StreamHandle handle, uint64_t parent_id) {
  return sources_.op_timer.BeginOp(op, QueryStream(handle), parent_id);
}

void SourceBackend::EndTiming(NameId op, uint64_t timing_id) {
  if (sources_.op_timer.EndOp(timing_id) || gpu_failure_logged_.exchange(true)) return;
  LogToStderr(std::format("the GPU failed in or before the op {}.", globals_.names.GetText(op)));
}

}  // namespace stepscope::runtime
