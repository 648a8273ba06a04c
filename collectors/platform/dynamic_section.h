// Reads the ELF dynamic section of a loaded library.
#pragma once

#include <link.h>

#include <cstdint>

namespace stepscope::platform {

// Returns the value of the entry with `tag`, or 0 if `section` has none. glibc has relocated the
// addresses in a writable dynamic section, so they are absolute.
inline uintptr_t GetDynamicEntry(const Elf64_Dyn* section, int tag) {
  for (; section->d_tag != DT_NULL; ++section) {
    if (section->d_tag == tag) return section->d_un.d_val;
  }
  return 0;
}

}  // namespace stepscope::platform
