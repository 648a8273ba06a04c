#include "collectors/runtime/lifecycle.h"

#include <pthread.h>

#include <cstdlib>

#include "collectors/runtime/environment.h"
#include "common/base/ascii.h"
#include "common/base/exception_guard.h"
#include "common/base/log.h"
#include "common/base/mutex.h"

namespace stepscope::runtime {
namespace {

// The first lock in the lock order.
constinit Mutex g_start_mutex;
constinit std::atomic<Collector*> g_collector = nullptr;
// A child must inherit this, because neither CUDA nor CUPTI is usable after a fork.
constinit std::atomic<bool> g_cuda_started = false;

void FinishAtExit() {
  if (Collector* collector = g_collector.exchange(nullptr)) {
    CatchExceptions(Component::kRuntime, [&] { collector->Finish(); });
  }
}

// Exit handlers run in reverse order of registration. Each call therefore moves the collector's
// ahead of those registered so far, which shut down CUPTI or destroy the GPU context.
void RegisterExitHandler() { std::atexit(FinishAtExit); }

void LockBeforeFork() STEPSCOPE_NO_THREAD_SAFETY_ANALYSIS {
  g_start_mutex.lock();
  ProcessGlobals& globals = GetProcessGlobals();
  globals.torch_hooks.mutex().lock();
  globals.names.mutex().lock();
  globals.event_pool.mutex().lock();
  globals.user_metrics.mutex().lock();
}

void UnlockAfterFork() STEPSCOPE_NO_THREAD_SAFETY_ANALYSIS {
  ProcessGlobals& globals = GetProcessGlobals();
  globals.user_metrics.mutex().unlock();
  globals.event_pool.mutex().unlock();
  globals.names.mutex().unlock();
  globals.torch_hooks.mutex().unlock();
  g_start_mutex.unlock();
}

// The child has no background thread, and may have inherited any of the collector's locks held.
void ResetAfterForkInChild() {
  recording::g_event_sink = nullptr;
  g_collector = nullptr;
  GetProcessGlobals().gpu_runtime.AfterForkInChild();
  GetProcessGlobals().torch_hooks.AfterForkInChild();
  ResetInternalErrorCounts();
  UnlockAfterFork();
}

}  // namespace

ProcessGlobals& GetProcessGlobals() {
  static ProcessGlobals* const globals = [] {
    SetDebugLogEnabled(ToLowercase(TrimWhitespace(GetEnv("STEPSCOPE_LOG_LEVEL"))) == "debug");
    auto* const created = new ProcessGlobals(RegisterExitHandler);
    if (GetEnv("STEPSCOPE_ALLOW_UNTESTED_TORCH") == "1")
      created->torch_hooks.AllowUntestedVersion();
    pthread_atfork(LockBeforeFork, UnlockAfterFork, ResetAfterForkInChild);
    return created;
  }();
  return *globals;
}

Collector& StartCollector() {
  ProcessGlobals& globals = GetProcessGlobals();
  MutexLock lock(g_start_mutex);
  if (g_collector == nullptr) {
    g_collector = new Collector(globals);
    RegisterExitHandler();
  }
  Collector& collector = *g_collector;
  lock.unlock();
  collector.AttachFramework();
  return collector;
}

Collector& StartCollectorForCuda() {
  Collector& collector = StartCollector();
  if (g_cuda_started.exchange(true)) {
    LogDebug("not attaching to CUDA again: this process or its parent already has");
    return collector;
  }
  collector.AttachCuda();
  RegisterExitHandler();
  return collector;
}

Collector* GetRunningCollector() { return g_collector; }

}  // namespace stepscope::runtime
