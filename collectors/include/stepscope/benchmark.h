// Times a callable on a stream over a list of named cases. C++17.
#ifndef STEPSCOPE_BENCHMARK_H
#define STEPSCOPE_BENCHMARK_H

#include <exception>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "stepscope/raii.h"

namespace stepscope {
inline namespace v1 {

struct BenchmarkOptions {
  void* stream = nullptr;
  int warm_up = 5;
  int runs = 50;
  // If not empty, each run is recorded in the histogram of the timer "<publish_as>/<case>".
  std::string publish_as{};
  std::ostream* table = &std::cout;  // null disables printing
};

namespace internal {

// An exception must not unwind through the library, so it is caught in the callback and rethrown
// after stepscope_benchmark() returns.
template <typename Call>
stepscope_benchmark_result MeasureCase(Call call, const std::string& name,
                                       const BenchmarkOptions& options) {
  struct Context {
    Call& call;
    std::exception_ptr exception;
  } context{call, nullptr};
  const auto run = [](void* pointer) {
    Context& state = *static_cast<Context*>(pointer);
    try {
      state.call();
      return 0;
    } catch (...) {
      state.exception = std::current_exception();
      return 1;
    }
  };
  const std::string timer_name = options.publish_as + "/" + name;
  stepscope_benchmark_result result{};
  const stepscope_status status =
      stepscope_benchmark(run, &context, options.stream, options.warm_up, options.runs,
                          options.publish_as.empty() ? nullptr : timer_name.c_str(), &result);
  if (context.exception) std::rethrow_exception(context.exception);
  Error::Check(status);
  return result;
}

}  // namespace internal

// Times `run(parameters)` for each case, prints a table, and returns the results in order.
template <typename Parameters, typename Run>
std::vector<stepscope_benchmark_result> Benchmark(
    const std::vector<std::pair<std::string, Parameters>>& cases, Run run,
    const BenchmarkOptions& options = {}) {
  std::vector<const char*> names;
  std::vector<stepscope_benchmark_result> results;
  for (const auto& benchmark_case : cases) {
    names.push_back(benchmark_case.first.c_str());
    results.push_back(
        internal::MeasureCase([&] { run(benchmark_case.second); }, benchmark_case.first, options));
  }
  if (options.table == nullptr) return results;
  const auto write_table = [&](char* text, size_t size) {
    return stepscope_benchmark_table(names.data(), results.data(), names.size(), text, size);
  };
  std::string table(write_table(nullptr, 0), '\0');
  write_table(table.data(), table.size() + 1);
  *options.table << table;
  return results;
}

}  // namespace v1
}  // namespace stepscope

#endif  // STEPSCOPE_BENCHMARK_H
