// The entry points that start and flush the collector. The rest of the C API is in collectors/api.
#include "collectors/include/stepscope/stepscope.h"
#include "collectors/runtime/lifecycle.h"
#include "collectors/sources/nvtx/nvtx_source.h"
#include "common/base/exception_guard.h"
#include "common/base/log.h"

namespace {

namespace nvtx = stepscope::nvtx;
namespace platform = stepscope::platform;
namespace runtime = stepscope::runtime;
using stepscope::CatchExceptions;
using stepscope::Component;
using stepscope::LogDebug;

// Build images contain a stub of the driver, with which CUPTI 13.2 crashes in its first call.
bool LoadCudaDriver() {
  int (*get_version)(int*) = nullptr;
  if (!platform::SharedLibrary::Load({"libcuda.so.1"}).Bind("cuDriverGetVersion", get_version)) {
    return false;
  }
  int version = 0;
  const int result = get_version(&version);
  LogDebug("cuDriverGetVersion returned {} and version {}", result, version);
  return result == platform::GpuFunctions::kSuccess;
}

}  // namespace

extern "C" {

// The driver calls this as it initializes, if CUDA_INJECTION64_PATH names the library.
STEPSCOPE_API int InitializeInjection() {
  CatchExceptions(Component::kRuntime, runtime::StartCollectorForCuda);
  return 1;
}

// Each library that uses NVTX calls this first, if NVTX_INJECTION64_PATH names the library.
STEPSCOPE_API int InitializeInjectionNvtx2(nvtx::ExportTableGetter get_export_table) {
  CatchExceptions(Component::kRuntime, runtime::StartCollector);
  return nvtx::ConnectClient(get_export_table, runtime::GetProcessGlobals().gpu_runtime) ? 1 : 0;
}

int stepscope_start() {
  int status = 1;
  CatchExceptions(Component::kRuntime, [&] {
    platform::GpuRuntime& gpu_runtime = runtime::GetProcessGlobals().gpu_runtime;
    gpu_runtime.Load();
    const bool has_cuda = !gpu_runtime.is_hip() && LoadCudaDriver();
    (has_cuda ? runtime::StartCollectorForCuda() : runtime::StartCollector()).EnablePublishing();
    status = 0;
  });
  return status;
}

void stepscope_flush() {
  if (runtime::Collector* collector = runtime::GetRunningCollector()) {
    CatchExceptions(Component::kRuntime, [&] { collector->Flush(); });
  }
}

}  // extern "C"
