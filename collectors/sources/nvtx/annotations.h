// Parses the NVTX ranges of XLA and NCCL.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "collectors/core/recording/loop_event.h"
#include "common/model/label_values.h"

namespace stepscope::nvtx {

struct XlaRange {
  enum class Type : uint8_t { kOther, kModule, kThunk };
  Type type = Type::kOther;
  std::string_view name;
};

// Parses text such as "XlaModule:#hlo_module=jit_train_step,program_id=3#".
XlaRange ParseXlaRange(std::string_view text);

// Classifies a module by the words of its name, such as "jit_train_step" or "jit_applyUpdates".
recording::ModuleRole GetModuleRole(std::string_view module);

struct NcclCall {
  uint64_t communicator = 0;  // the same on all its ranks; 0 before NCCL 2.25
  uint64_t bytes = 0;
};

NcclCall ParseNcclPayload(Collective collective, std::span<const std::byte> payload);

}  // namespace stepscope::nvtx
