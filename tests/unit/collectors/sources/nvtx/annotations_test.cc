#include "collectors/sources/nvtx/annotations.h"

#include <gmock/gmock.h>

#include <map>
#include <vector>

namespace stepscope::nvtx {
namespace {

TEST(Annotations, ParsesXlaModulesAndOps) {
  const XlaRange module = ParseXlaRange("XlaModule:#hlo_module=jit_train_step,program_id=3#");
  EXPECT_EQ(module.type, XlaRange::Type::kModule);
  EXPECT_EQ(module.name, "jit_train_step");
  EXPECT_EQ(ParseXlaRange("Thunk:#name=jit(f)/dot,hlo_op=fusion.3#").name, "fusion.3");
  EXPECT_EQ(ParseXlaRange("Thunk:#").type, XlaRange::Type::kOther);
}

TEST(Annotations, ClassifiesModulesByWholeWords) {
  using enum recording::ModuleRole;
  const std::map<recording::ModuleRole, std::vector<std::string_view>> names_by_role{
      {kNone,
       {"jit_eval_step", "jit_val_step", "jit_init_train_state", "jit_with_sharding_constraint",
        "jit_dynamic_update_slice", "jit_update_ema", "jit_update_target", "jit_apply_model",
        "jit_add", ""}},
      {kGradient, {"jit_grad_step", "jit_accumulate_step"}},
      {kStep, {"jit_step", "jit_latest_step", "jit_constrained_step"}},
      {kUpdate, {"jit_update", "jit_update_model"}},
      {kTrain, {"jit_train_step", "jit_train_retrieval_step", "pmap_trainStep", "jit_pretrain"}},
      {kOptimizer,
       {"jit_apply_update", "jit_applyGradients", "jit_optimizer_step", "jit_sgd_update"}},
  };
  for (const auto& [role, names] : names_by_role) {
    for (const std::string_view name : names) EXPECT_EQ(GetModuleRole(name), role) << name;
  }
}

TEST(Annotations, ParsesNcclPayloadWithAndWithoutCommunicator) {
  const auto parse = [](Collective collective, std::vector<uint64_t> words) {
    const NcclCall call = ParseNcclPayload(collective, std::as_bytes(std::span(words)));
    return std::vector{call.communicator, call.bytes};
  };
  using Words = std::vector<uint64_t>;
  EXPECT_EQ(parse(Collective::kAllReduce, {77, 4096, 0}), Words({77, 4096}));
  EXPECT_EQ(parse(Collective::kAllReduce, {4096, 0}), Words({0, 4096}));
  EXPECT_EQ(parse(Collective::kAllGather, {77, 4096}), Words({77, 4096}));
  EXPECT_EQ(parse(Collective::kAllGather, {4096}), Words({0, 4096}));
  EXPECT_EQ(parse(Collective::kSend, {}), Words({0, 0}));
}

}  // namespace
}  // namespace stepscope::nvtx
