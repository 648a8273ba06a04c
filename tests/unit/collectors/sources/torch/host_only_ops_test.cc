#include "collectors/sources/torch/host_only_ops.h"

#include <gmock/gmock.h>

namespace stepscope::torch {
namespace {

TEST(HostOnlyOps, MatchViewsWrappersAndBuiltInNodes) {
  for (const char* op : {"aten::view", "aten::linear", "MmBackward0", "SqueezeBackward11"}) {
    EXPECT_TRUE(IsHostOnlyOp(op)) << op;
  }
  for (const char* op : {"aten::mm", "aten::zero_", "FlashAttention2Backward", "custom::linear",
                         "triton_poi_fused_add_0", "7", ""}) {
    EXPECT_FALSE(IsHostOnlyOp(op)) << op;
  }
}

}  // namespace
}  // namespace stepscope::torch
