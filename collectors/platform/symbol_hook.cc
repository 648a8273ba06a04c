#include "collectors/platform/symbol_hook.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "collectors/platform/dynamic_section.h"
#include "common/base/log.h"

namespace stepscope::platform {
namespace {

bool IsAddressRelocation(const Elf64_Rela& relocation) {
  const uint32_t type = ELF64_R_TYPE(relocation.r_info);
#ifdef __aarch64__
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
#else
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
#endif
}

// Returns the PROT_* flags that the dynamic linker has set on `page` of the library `map`.
int GetPageProtection(const link_map& map, uintptr_t page, uintptr_t page_size) {
  Dl_info info{};
  dladdr(map.l_ld, &info);
  const auto* const base = static_cast<const char*>(info.dli_fbase);
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(base);
  int protection = PROT_READ;
  for (const Elf64_Phdr& segment :
       std::span(reinterpret_cast<const Elf64_Phdr*>(base + header.e_phoff), header.e_phnum)) {
    const uintptr_t begin = map.l_addr + segment.p_vaddr;
    const uintptr_t end = begin + segment.p_memsz;
    if (page < (begin & -page_size)) continue;
    if (segment.p_type == PT_GNU_RELRO && page < (end & -page_size)) return PROT_READ;
    if (segment.p_type != PT_LOAD || page >= end) continue;
    if ((segment.p_flags & PF_W) != 0) protection |= PROT_WRITE;
    if ((segment.p_flags & PF_X) != 0) protection |= PROT_EXEC;
  }
  return protection;
}

// Stores `value` at `address` in the library `map`. Returns false if the page cannot be made
// writable.
bool OverwriteEntry(const link_map& map, uintptr_t address, uintptr_t value) {
  const auto page_size = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const uintptr_t page = address & -page_size;
  const auto set_protection = [&](int protection) {
    if (mprotect(reinterpret_cast<void*>(page), page_size, protection) == 0) return true;
    LogDebug("mprotect({:#x}, {}, {:#x}) in '{}' failed with errno {}", page, page_size, protection,
             map.l_name, errno);
    return false;
  };
  const int protection = GetPageProtection(map, page, page_size);
  if (!set_protection(protection | PROT_WRITE)) return false;
  std::atomic_ref(*reinterpret_cast<uintptr_t*>(address)).store(value);
  set_protection(protection);
  return true;
}

}  // namespace

size_t PatchGot(const SharedLibrary& client, std::span<const SymbolHook> hooks) {
  if (!client) {
    LogDebug("cannot patch the GOT for {} symbols: the library is not loaded", hooks.size());
    return 0;
  }
  const link_map& map = client.GetLinkMap();
  const auto get_entry = [&](int tag) { return GetDynamicEntry(map.l_ld, tag); };
  const auto* const symbols = reinterpret_cast<const Elf64_Sym*>(get_entry(DT_SYMTAB));
  const auto* const names = reinterpret_cast<const char*>(get_entry(DT_STRTAB));
  size_t patched_count = 0;
  for (const auto& [table_tag, size_tag] :
       {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    const std::span relocations(reinterpret_cast<const Elf64_Rela*>(get_entry(table_tag)),
                                get_entry(size_tag) / sizeof(Elf64_Rela));
    for (const Elf64_Rela& relocation : relocations) {
      if (!IsAddressRelocation(relocation) || relocation.r_addend != 0) continue;
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      if (symbol.st_shndx != SHN_UNDEF) continue;
      for (const SymbolHook& hook : hooks) {
        if (hook.symbol != names + symbol.st_name) continue;
        if (OverwriteEntry(map, map.l_addr + relocation.r_offset,
                           reinterpret_cast<uintptr_t>(hook.replacement))) {
          ++patched_count;
        }
      }
    }
  }
  LogDebug("patched {} GOT entries for {} symbols in '{}'", patched_count, hooks.size(),
           map.l_name);
  return patched_count;
}

bool PatchDynamicSymbol(const SymbolHook& hook) {
  Dl_info info{};
  void* map = nullptr;
  void* symbol = nullptr;
  if (dladdr1(hook.original, &info, &map, RTLD_DL_LINKMAP) == 0 ||
      dladdr1(hook.original, &info, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) {
    LogDebug("cannot patch {}: dladdr1({}) found no dynamic symbol", hook.symbol, hook.original);
    return false;
  }
  if (hook.symbol != info.dli_sname) {
    LogDebug("cannot patch {}: the symbol at {} is {}", hook.symbol, hook.original, info.dli_sname);
    return false;
  }
  const link_map& library = *static_cast<link_map*>(map);
  const bool patched = OverwriteEntry(
      library, reinterpret_cast<uintptr_t>(&static_cast<Elf64_Sym*>(symbol)->st_value),
      reinterpret_cast<uintptr_t>(hook.replacement) - library.l_addr);
  LogDebug("{} the dynamic symbol {} in '{}'", patched ? "patched" : "failed to patch", hook.symbol,
           library.l_name);
  return patched;
}

}  // namespace stepscope::platform
