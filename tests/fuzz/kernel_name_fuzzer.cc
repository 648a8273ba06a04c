// Checks that any input, as a kernel symbol or an op name, yields a short name and a category.
#include <cstdint>
#include <string>

#include "collectors/core/types/kernel_names.h"
#include "tests/fuzz/require.h"

namespace stepscope {
namespace {

void CheckName(const std::string& symbol) {
  const KernelDescription kernel = DescribeKernel(symbol);
  Require(!kernel.short_name.empty());
  Require(kernel.short_name.find_first_of("<>(): ") == std::string::npos);
  Require(kernel.category == Category::kCollective || kernel.collective == Collective::kOther);
  Require(CategorizeOp(symbol) != Category::kCollective);
}

}  // namespace
}  // namespace stepscope

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string input(reinterpret_cast<const char*>(data), size);
  stepscope::CheckName(input);
  stepscope::CheckName("_Z" + input);  // the prefix selects the demangler
  return 0;
}
