// Checks that the parsers of XLA ranges and NCCL payloads accept any input and stay in bounds.
#include <cstdint>
#include <span>
#include <string_view>

#include "collectors/core/types/kernel_names.h"
#include "collectors/sources/nvtx/annotations.h"
#include "tests/fuzz/require.h"

namespace stepscope::nvtx {
namespace {

void CheckXlaRange(std::string_view text) {
  const XlaRange range = ParseXlaRange(text);
  Require(range.name.empty() == (range.type == XlaRange::Type::kOther));
  Require(text.contains(range.name));
  Require(range.name.find_first_of(",#") == std::string_view::npos);
  Require(GetModuleRole(range.name) <= stepscope::recording::ModuleRole::kOptimizer);
}

void CheckNcclCall(std::string_view text) {
  const NcclCall call = ParseNcclPayload(ParseCollective(text), std::as_bytes(std::span(text)));
  for (const uint64_t word : {call.communicator, call.bytes}) {
    const std::string_view bytes(reinterpret_cast<const char*>(&word), sizeof word);
    Require(word == 0 || text.contains(bytes));
  }
}

}  // namespace
}  // namespace stepscope::nvtx

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  stepscope::nvtx::CheckXlaRange(input);
  stepscope::nvtx::CheckNcclCall(input);
  return 0;
}
