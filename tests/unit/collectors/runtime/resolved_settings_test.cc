#include "collectors/runtime/resolved_settings.h"

#include <gmock/gmock.h>

namespace stepscope::runtime {
namespace {

TEST(ResolveSettings, CollectionLevelSelectsSources) {
  const ResolvedSettings host = ResolveSettings({.collection = Collection::kHost});
  EXPECT_TRUE(host.attach_cupti);
  EXPECT_FALSE(host.trace_with_cupti);
  EXPECT_TRUE(host.torch_ops_in_windows);
  EXPECT_TRUE(host.range_gate);
  const ResolvedSettings gpu = ResolveSettings({.collection = Collection::kGpu});
  EXPECT_TRUE(gpu.trace_with_cupti);
  EXPECT_TRUE(gpu.torch_hooks);
  EXPECT_FALSE(gpu.torch_ops_in_windows);
  EXPECT_FALSE(gpu.range_gate);
}

TEST(ResolveSettings, DisabledCuptiIsNeverAttached) {
  const ResolvedSettings settings = ResolveSettings({.cupti = false});
  EXPECT_FALSE(settings.attach_cupti);
  EXPECT_FALSE(settings.trace_with_cupti);
}

TEST(ResolveSettings, MarkersEnableRangeGate) {
  const CollectorConfig config{.collection = Collection::kGpu, .markers = {.step_end = "update"}};
  EXPECT_TRUE(ResolveSettings(config).range_gate);
}

TEST(ResolveSettings, OpEventsAreOffUnlessOpTimesAreExported) {
  EXPECT_EQ(ResolveSettings({}).op_events, OpEvents::kAuto);
  EXPECT_EQ(ResolveSettings({.detail = Detail::kCategory}).op_events, OpEvents::kOff);
  EXPECT_EQ(ResolveSettings({.collection = Collection::kHost}).op_events, OpEvents::kOff);
}

}  // namespace
}  // namespace stepscope::runtime
