// Measures the single-core throughput of kernel records, from CUPTI's buffers to the histograms.
#include <benchmark/benchmark.h>

#include <random>

#include "collectors/core/metrics/aggregator.h"
#include "collectors/sources/cupti/record_decoder.h"
#include "tests/support/null_stream_clock.h"

namespace stepscope {
namespace {

// Arguments: kernels per step, distinct kernel and op names, and whether an op encloses each
// kernel.
void BenchmarkTracedSteps(benchmark::State& state) {
  constexpr Duration kLaunchInterval = 20us;
  const int64_t kernel_count = state.range(0);
  NameTable names;
  std::vector<std::string> symbols;
  std::vector<NameId> ops;
  for (int64_t i = 0; i < state.range(1); ++i) {
    symbols.push_back("kernel_" + std::to_string(i) + "<" + std::string(200, 'x') + ">");
    ops.push_back(names.Intern("aten::op_" + std::to_string(i)));
  }
  std::mt19937 rng(1);
  std::vector<size_t> order(kernel_count);
  for (size_t& index : order) index = rng() % symbols.size();

  cupti::LaunchTable launches;
  cupti::RecordDecoder decoder(names, launches);
  NullStreamClock clock;
  TimePoint now(1s);
  metrics::Aggregator aggregator(names, clock, now);
  CUpti_ActivityKernel9 kernel{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
  metrics::Aggregator::Input input{.has_gpu_records = true};
  for ([[maybe_unused]] const auto iteration : state) {
    const TimePoint step_start = now;
    input.batch.records.clear();
    input.host_events.clear();
    for (const size_t index : order) {
      if (state.range(2) != 0) {
        input.host_events.push_back(
            {now, 1, ops[index], 0, HostEvent::Type::kBegin, ScopeKind::kOp});
        input.host_events.push_back({now + 2ns, 1, ops[index], 0, HostEvent::Type::kEnd});
      }
      kernel.start = ToNanoseconds(now + 5ns);
      kernel.end = kernel.start + 2000 + (now.time_since_epoch() / kLaunchInterval * 7919) % 9000;
      kernel.name = symbols[index].c_str();
      ++kernel.correlationId;
      launches.Insert(kernel.correlationId, {now + 1ns, kernel.correlationId});
      decoder.Decode(reinterpret_cast<const CUpti_Activity&>(kernel), input.batch);
      now += kLaunchInterval;
    }
    input.now = input.batch.complete_until = now;
    input.recorder_output = {
        {{step_start, now, true, true, true}}, {{now, {.ends_step = true}}}, true};
    aggregator.Process(input);
  }
  state.SetItemsProcessed(state.iterations() * kernel_count);
}

BENCHMARK(BenchmarkTracedSteps)
    ->ArgNames({"kernels", "names", "ops"})
    ->Args({1000, 40, 0})
    ->Args({1000, 40, 1})
    ->Args({10'000, 400, 0})
    ->Args({10'000, 400, 1});

}  // namespace
}  // namespace stepscope

BENCHMARK_MAIN();
