// Intercepts other libraries' calls to a function by patching their ELF tables in memory.
//
// Other threads may call the function during a patch, because each entry is replaced by one atomic
// store. Two patches of the same library must not run concurrently, because they change the
// protection of its pages. Each outcome, with the cause of a failure, is written to the debug log.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "collectors/platform/shared_library.h"

namespace stepscope::platform {

struct SymbolHook {
  std::string_view symbol;
  void* original;
  void* replacement;

  template <typename Function>
  SymbolHook(std::string_view name, Function* original_function, Function* replacement_function)
      : symbol(name),
        original(reinterpret_cast<void*>(original_function)),
        replacement(reinterpret_cast<void*>(replacement_function)) {}
};

// Redirects the calls that `client` makes to the imported symbols in `hooks`. Returns the number
// of global offset table (GOT) entries that were patched, which is 0 if `client` is empty.
size_t PatchGot(const SharedLibrary& client, std::span<const SymbolHook> hooks);

// Patches the dynamic symbol table of the library that defines `hook.original`, so that later
// lookups, by dlsym() or by newly loaded libraries, resolve to `hook.replacement`. Returns whether
// the symbol was patched.
bool PatchDynamicSymbol(const SymbolHook& hook);

}  // namespace stepscope::platform
