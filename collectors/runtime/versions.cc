#include "collectors/runtime/versions.h"

#include <format>

#include "collectors/platform/shared_library.h"
#include "collectors/sources/torch/torch_version.h"

namespace stepscope::runtime {
namespace {

// Returns 0 if `library` is not loaded or `function` fails.
int QueryVersion(std::initializer_list<const char*> library, const char* function) {
  int (*get_version)(int*) = nullptr;
  int version = 0;
  return platform::SharedLibrary::FindLoaded(library).Bind(function, get_version) &&
                 get_version(&version) == 0
             ? version
             : 0;
}

}  // namespace

void UpdateVersions(Versions& versions) {
  if (versions.torch.empty()) versions.torch = torch::ReadVersion();
  if (const int cuda =
          QueryVersion({"libcudart.so.13", "libcudart.so.12"}, "cudaRuntimeGetVersion")) {
    versions.cuda = std::format("{}.{}", cuda / 1000, cuda % 1000 / 10);
  }
  if (const int nccl = QueryVersion({"libnccl.so.2"}, "ncclGetVersion")) {
    versions.nccl = std::format("{}.{}.{}", nccl / 10000, nccl / 100 % 100, nccl % 100);
  }
}

}  // namespace stepscope::runtime
