#include "collectors/platform/symbol_hook.h"

#include <cuda.h>
#include <gtest/gtest.h>

#include <array>

namespace stepscope::platform {
namespace {

CUresult RejectContext(CUcontext) { return CUDA_ERROR_INVALID_CONTEXT; }
CUresult RejectModule(CUmodule*, const void*) { return CUDA_ERROR_INVALID_IMAGE; }

// Not inlined, so that every call reads the GOT entry again.
[[gnu::noinline]] CUresult CallImportedFunction() { return cuCtxSetCurrent(nullptr); }

TEST(PatchGot, RedirectsImportedFunction) {
  const SharedLibrary executable = SharedLibrary::OpenGlobalScope();
  decltype(&cuCtxSetCurrent) original = nullptr;
  ASSERT_TRUE(executable.Bind("cuCtxSetCurrent", original));

  EXPECT_EQ(
      PatchGot(executable, std::array{SymbolHook("cuCtxSetCurrent", original, RejectContext)}), 1U);
  EXPECT_EQ(CallImportedFunction(), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_EQ(PatchGot(executable, std::array{SymbolHook("cuCtxSetCurrent", original, original)}),
            1U);
  EXPECT_EQ(CallImportedFunction(), CUDA_SUCCESS);
}

TEST(PatchGot, ReturnsZeroForMissingLibraryOrSymbol) {
  const std::array hooks{SymbolHook("stepscope_missing_symbol", RejectContext, RejectContext)};
  EXPECT_EQ(PatchGot({}, hooks), 0U);
  EXPECT_EQ(PatchGot(SharedLibrary::OpenGlobalScope(), hooks), 0U);
}

// The patch is permanent, so no other test may use cuModuleLoadData.
TEST(PatchDynamicSymbol, RedirectsLaterLookupsOfMatchingSymbol) {
  const SharedLibrary cuda = SharedLibrary::FindLoaded({"libcuda.so.1"});
  decltype(&RejectModule) function = nullptr;
  ASSERT_TRUE(cuda.Bind("cuModuleLoadData", function));

  EXPECT_FALSE(PatchDynamicSymbol({"cuInit", function, RejectModule}));
  EXPECT_TRUE(PatchDynamicSymbol({"cuModuleLoadData", function, RejectModule}));
  ASSERT_TRUE(cuda.Bind("cuModuleLoadData", function));
  EXPECT_EQ(function, &RejectModule);
}

}  // namespace
}  // namespace stepscope::platform
