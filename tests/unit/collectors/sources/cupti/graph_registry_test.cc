#include "collectors/sources/cupti/graph_registry.h"

#include <gmock/gmock.h>

namespace stepscope::cupti {
namespace {

TEST(GraphRegistry, GraphIsNewUntilFirstLaunch) {
  GraphRegistry registry;
  const int graph = 0;
  EXPECT_FALSE(registry.IsNew(&graph));
  registry.Add(&graph);
  EXPECT_TRUE(registry.IsNew(&graph));
  EXPECT_EQ(registry.RecordLaunch(&graph, 5), std::nullopt);
  EXPECT_FALSE(registry.IsNew(&graph));
  EXPECT_EQ(registry.RecordLaunch(&graph, std::nullopt), 5);
  EXPECT_EQ(registry.RecordLaunch(&graph, 6), std::nullopt);
}

}  // namespace
}  // namespace stepscope::cupti
