// An injection library that traces kernels continuously and does nothing else. It is one of the
// configurations that the overhead benchmark compares.
//
// With CAPTURE_TO=FILE it also traces copies and memsets, and at exit writes the events
// inside the NVTX range "capture", in launch order: lines of `push NAME`, `pop` and
// `launch HEX NAME`, where HEX is CUPTI's record, byte for byte.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <format>
#include <fstream>
#include <map>
#include <mutex>
#include <string>

#include "collectors/sources/cupti/cupti_api.h"
#include "common/base/clock.h"
#include "tests/fakes/activity.h"

namespace {

using stepscope::Duration;

struct CaptureState {
  const char* path = std::getenv("CAPTURE_TO");
  stepscope::cupti::CuptiApi cupti;
  std::mutex mutex;
  // All times are relative to the Unix epoch.
  std::multimap<Duration, std::string> lines;
  std::multimap<uint32_t, std::pair<Duration, std::string>> launches;
  Duration begin{};
};

CaptureState& GetCaptureState() {
  static auto* const capture = new CaptureState;
  return *capture;
}

std::string FormatLaunchLine(const uint8_t* bytes, size_t size, const char* name) {
  std::string line = "launch ";
  for (size_t i = 0; i < size; ++i) line += std::format("{:02x}", bytes[i]);
  return line + ' ' + name;
}

void OnBufferRequested(uint8_t** buffer, size_t* size, size_t* max_records) {
  *size = 1 << 20;
  *buffer = static_cast<uint8_t*>(std::malloc(*size));
  *max_records = 0;
}

void OnBufferCompleted(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t valid_size) {
  CaptureState& capture = GetCaptureState();
  const std::lock_guard lock(capture.mutex);
  CUpti_Activity* record = nullptr;
  while (capture.cupti.get_next_record(buffer, valid_size, &record).ok()) {
    if (capture.path == nullptr) continue;
    VisitActivity(record, [&](auto& activity) {
      const CUpti_ActivityKernel9* const kernel = AsKernel(record);
      capture.launches.emplace(
          uint32_t{activity.correlationId},
          std::pair(Duration(kernel != nullptr ? kernel->queued : 0),
                    FormatLaunchLine(reinterpret_cast<uint8_t*>(record), sizeof activity,
                                     kernel ? kernel->name : "")));
    });
  }
  std::free(buffer);
}

void WriteCapture() {
  CaptureState& capture = GetCaptureState();
  capture.cupti.flush_all(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  Duration time{};  // a copy has no launch time, so it is ordered after the preceding kernel
  for (const auto& [id, launch] : capture.launches) {
    time = std::max(time, launch.first);
    capture.lines.emplace(time, launch.second);
  }
  std::ofstream file(capture.path);
  int depth = 0;
  for (auto line = capture.lines.upper_bound(capture.begin); line != capture.lines.end(); ++line) {
    depth += line->second.starts_with("push") ? 1 : (line->second == "pop" ? -1 : 0);
    if (depth < 0) break;
    file << line->second << '\n';
  }
}

int RecordRangeLine(const std::string& line) {
  CaptureState& capture = GetCaptureState();
  const std::lock_guard lock(capture.mutex);
  const Duration now = stepscope::ReadClock(CLOCK_REALTIME);
  capture.lines.emplace(now, line);
  if (line == "push capture") capture.begin = now;
  return NVTX_NO_PUSH_POP_TRACKING;
}

// PyTorch appends a comma and sequence numbers to an op's name.
int OnRangePush(const char* name) {
  return RecordRangeLine("push " + std::string(name, std::strcspn(name, ",")));
}
int OnRangePop() { return RecordRangeLine("pop"); }

}  // namespace

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  CaptureState& capture = GetCaptureState();
  // A configuration that traces nothing would report a misleadingly low overhead.
  if (!capture.cupti.Load()) std::abort();
  capture.cupti.register_callbacks(OnBufferRequested, OnBufferCompleted);
  if (capture.path != nullptr) {
    decltype(&cuptiActivityEnableLatencyTimestamps) enable_latency_timestamps = nullptr;
    stepscope::platform::SharedLibrary::FindLoaded({"libcupti.so.13", "libcupti.so.12"})
        .Bind("cuptiActivityEnableLatencyTimestamps", enable_latency_timestamps);
    enable_latency_timestamps(1);
    capture.cupti.enable(CUPTI_ACTIVITY_KIND_MEMCPY);
    capture.cupti.enable(CUPTI_ACTIVITY_KIND_MEMSET);
    std::atexit(WriteCapture);
  }
  if (!capture.cupti.enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL).ok()) std::abort();
  return 1;
}

extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t get_export_table) {
  NvtxFunctionTable slots = nullptr;
  unsigned size = 0;
  static_cast<const NvtxExportTableCallbacks*>(get_export_table(NVTX_ETID_CALLBACKS))
      ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &slots, &size);
  *slots[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(OnRangePush);
  *slots[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(OnRangePop);
  return 1;
}
