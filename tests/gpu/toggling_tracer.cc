// An injection library that runs the real Tracer without a scheduler, so that a test program can
// pause and resume CUPTI far more often than any overhead budget allows.
#include <atomic>
#include <chrono>
#include <thread>

#include "collectors/sources/cupti/tracer.h"

namespace {

struct State {
  stepscope::NameTable names;
  stepscope::cupti::Tracer tracer{names};
  bool in_window = true;
  std::atomic<size_t> record_count = 0;
};

State& GetState() {
  static auto* const state = new State;
  return *state;
}

[[noreturn]] void RunFlushLoop() {
  for (State& state = GetState();;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    state.tracer.Flush(false);
    state.record_count += state.tracer.TakeRecords().records.size();
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// The tracer looks up this symbol to verify that the injected library is not another tool.
int stepscope_start() {
  if (!GetState().tracer.Attach()) return 1;
  std::thread(RunFlushLoop).detach();
  return 0;
}

int InitializeInjection() { return stepscope_start() == 0 ? 1 : 0; }

void toggle_tracing() {
  State& state = GetState();
  state.in_window = !state.in_window;
  state.tracer.SetInWindow(state.in_window);
}

size_t get_record_count() { return GetState().record_count; }

}  // extern "C"
#pragma GCC visibility pop
