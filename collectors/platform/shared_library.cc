#include "collectors/platform/shared_library.h"

#include <dlfcn.h>

#include <span>
#include <string>

#include "collectors/platform/dynamic_section.h"
#include "common/base/debug_assert.h"
#include "common/base/log.h"

namespace stepscope::platform {
namespace {

// Returns and clears the thread's dlerror(), so that the job does not see the library's failures.
const char* TakeLinkerError() {
  const char* const error = dlerror();
  return error != nullptr ? error : "no error message";
}

bool HasDependency(const dl_phdr_info& library, std::string_view prefix) {
  for (const Elf64_Phdr& segment : std::span(library.dlpi_phdr, library.dlpi_phnum)) {
    // glibc does not relocate the addresses in a read-only dynamic section, such as the vDSO's.
    if (segment.p_type != PT_DYNAMIC || (segment.p_flags & PF_W) == 0) continue;
    const auto* entry = reinterpret_cast<const Elf64_Dyn*>(library.dlpi_addr + segment.p_vaddr);
    const auto* const names = reinterpret_cast<const char*>(GetDynamicEntry(entry, DT_STRTAB));
    for (; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag != DT_NEEDED) continue;
      if (std::string_view(names + entry->d_un.d_val).starts_with(prefix)) return true;
    }
  }
  return false;
}

}  // namespace

SharedLibrary SharedLibrary::Open(std::initializer_list<const char*> names, int flags) {
  for (const char* name : names) {
    if (void* handle = dlopen(name, flags)) return SharedLibrary(handle);
    const char* const error = TakeLinkerError();
    // Callers poll with RTLD_NOLOAD, so such a failure is expected.
    if ((flags & RTLD_NOLOAD) == 0) {
      LogDebug("dlopen({}) failed: {}", name != nullptr ? name : "null", error);
    }
  }
  return {};
}

SharedLibrary SharedLibrary::FindLoaded(std::initializer_list<const char*> names) {
  return Open(names, RTLD_LAZY | RTLD_NOLOAD);
}

SharedLibrary SharedLibrary::Load(std::initializer_list<const char*> names) {
  return Open(names, RTLD_LAZY);
}

SharedLibrary SharedLibrary::OpenGlobalScope() { return Open({nullptr}, RTLD_LAZY); }

std::vector<SharedLibrary> SharedLibrary::FindDependents(std::string_view prefix) {
  // The libraries are opened after the iteration. dl_iterate_phdr() holds the second of the two
  // locks that dlopen() takes, so calling dlopen() from the callback would invert their order.
  struct Search {
    std::string_view prefix;
    std::vector<std::string> paths;
  } search{prefix, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        auto& [name_prefix, paths] = *static_cast<Search*>(data);
        if (HasDependency(*library, name_prefix)) paths.emplace_back(library->dlpi_name);
        return 0;
      },
      &search);
  std::vector<SharedLibrary> dependents;
  for (const std::string& path : search.paths) {
    if (const SharedLibrary library = FindLoaded({path.c_str()})) dependents.push_back(library);
  }
  return dependents;
}

uint64_t SharedLibrary::GetLoadCount() {
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* first_library, size_t, void* result) {
        *static_cast<uint64_t*>(result) = first_library->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

void* SharedLibrary::FindSymbol(const char* symbol) const {
  if (handle_ == nullptr) return nullptr;
  void* const address = dlsym(handle_, symbol);
  if (address == nullptr) {
    const char* const error = TakeLinkerError();
    LogDebug("dlsym({}) failed: {}", symbol, error);
  }
  return address;
}

std::filesystem::path SharedLibrary::GetPath() const {
  return handle_ != nullptr ? GetLinkMap().l_name : "";
}

const link_map& SharedLibrary::GetLinkMap() const {
  STEPSCOPE_DEBUG_ASSERT(handle_ != nullptr);
  link_map* map = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return *map;
}

}  // namespace stepscope::platform
