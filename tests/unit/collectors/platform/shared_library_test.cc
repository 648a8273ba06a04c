#include "collectors/platform/shared_library.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <string>

#include "common/base/log.h"

namespace stepscope::platform {
namespace {

TEST(SharedLibrary, LogsFailuresAndClearsDlerror) {
  testing::internal::CaptureStderr();
  SetDebugLogEnabled(true);
  EXPECT_FALSE(SharedLibrary::FindLoaded({"libstepscope_not_loaded.so"}));
  EXPECT_EQ(dlerror(), nullptr);
  EXPECT_FALSE(SharedLibrary::Load({"libstepscope_missing.so"}));
  EXPECT_EQ(dlerror(), nullptr);
  void (*function)() = nullptr;
  EXPECT_FALSE(SharedLibrary::OpenGlobalScope().Bind("stepscope_missing_symbol", function));
  EXPECT_EQ(dlerror(), nullptr);
  SetDebugLogEnabled(false);
  const std::string log = testing::internal::GetCapturedStderr();

  EXPECT_FALSE(log.contains("libstepscope_not_loaded.so")) << log;
  EXPECT_TRUE(log.contains("dlopen(libstepscope_missing.so) failed: ")) << log;
  EXPECT_TRUE(log.contains("dlsym(stepscope_missing_symbol) failed: ")) << log;
}

}  // namespace
}  // namespace stepscope::platform
