// Run-time lookup of shared libraries and their symbols.
#pragma once

#include <link.h>

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace stepscope::platform {

// A dlopen() handle, or an empty object. The handle is never closed, so the library stays loaded.
// A failed Load() or Bind() is written to the debug log, and no failure is left in dlerror().
//
// Threads: thread-safe. Lookups take the dynamic linker's locks.
class SharedLibrary {
 public:
  SharedLibrary() = default;
  // Returns the first of `names` that the process has already loaded, or an empty object.
  static SharedLibrary FindLoaded(std::initializer_list<const char*> names);
  // Returns the first of `names` that can be loaded, or an empty object.
  static SharedLibrary Load(std::initializer_list<const char*> names);
  // Returns the global scope: the executable, its dependencies and RTLD_GLOBAL libraries.
  static SharedLibrary OpenGlobalScope();
  // Returns the loaded libraries that have a DT_NEEDED entry starting with `prefix`.
  static std::vector<SharedLibrary> FindDependents(std::string_view prefix);

  // Returns a counter that increases whenever the process loads a library.
  static uint64_t GetLoadCount();

  explicit operator bool() const { return handle_ != nullptr; }

  // Sets `function` to `symbol` from this library or its dependencies. If there is no such symbol,
  // sets it to null and returns false.
  template <typename Function>
  bool Bind(const char* symbol, Function*& function) const {
    function = reinterpret_cast<Function*>(FindSymbol(symbol));
    return function != nullptr;
  }

  // Returns an empty path for an empty object.
  std::filesystem::path GetPath() const;
  // The object must not be empty.
  const link_map& GetLinkMap() const;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  static SharedLibrary Open(std::initializer_list<const char*> names, int flags);
  void* FindSymbol(const char* symbol) const;

  void* handle_ = nullptr;
};

}  // namespace stepscope::platform
