// Uses the C++ headers on the fake GPU, and keeps calling the library while the process
// exits. It prints what tests/e2e/test_examples.py checks.
#include <cuda.h>
#include <stepscope/benchmark.h>
#include <stepscope/raii.h>

#include <thread>

#include "tests/fakes/device.h"

namespace {

void CallAllApis() {
  const stepscope::Range phase(STEPSCOPE_ROLE_FORWARD, nullptr, "exiting");
  const stepscope::Op op("exiting", nullptr, nullptr);
  stepscope::EventTimer timer("exiting");
  const auto scope = timer.Scoped();
  stepscope::Gauge("exiting").Set(1);
  stepscope::Histogram("exiting").Observe(1);
  stepscope_add_tokens(1);
  stepscope_flush();
}

template <typename Action>
void PrintError(Action action) try {
  action();
} catch (const std::exception& error) {
  std::cout << "error: " << error.what() << '\n';
}

}  // namespace

int main() {                 // NOLINT(bugprone-exception-escape): an exception fails the test
  std::atexit(CallAllApis);  // runs after the collector's exit handler
  stepscope_start();
  cuInit(0);

  stepscope::StreamTimer timer;
  PrintError([&] { timer.Stop(); });
  {
    const stepscope::Range range("timed");
    const auto scope = timer.Scoped();
    PrintError([&] { timer.Poll(); });
  }
  const auto [start, stop] = timer.WallTimes();
  std::cout << "times agree: "
            << (stop - start == std::chrono::round<std::chrono::nanoseconds>(timer.Elapsed()))
            << '\n';

  stepscope::Benchmark<int64_t>({{"short", 1'000}, {"long", 2'000'000}}, fake_enqueue,
                                {.runs = 9, .publish_as = "spin"});
  PrintError([] {
    stepscope::Benchmark<int>({{"throws", 0}},
                              [](int) { throw std::range_error("callable failed"); });
  });

  std::atexit(CallAllApis);  // runs before the collector's exit handler
  for (int i = 0; i < 4; ++i) {
    std::thread([] {
      for (;;) CallAllApis();
    }).detach();
  }
}
