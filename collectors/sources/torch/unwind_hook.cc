#include "collectors/sources/torch/unwind_hook.h"

#include <unwind.h>

namespace stepscope::torch {
namespace {

constinit thread_local UnwindHook t_unwind_hook = nullptr;

// Calls `function(argument)` in a frame whose personality routine is stepscope_unwind_personality.
// The encoding 0x1b is a 32-bit offset relative to the program counter.
[[gnu::naked, gnu::noinline, gnu::no_stack_protector, gnu::no_instrument_function,
  gnu::no_profile_instrument_function, gnu::no_sanitize("address", "thread", "undefined")]] void
CallInHookedFrame(void* /*argument*/, void (* /*function*/)(void*)) {
  asm(R"(
      .cfi_personality 0x1b, stepscope_unwind_personality
      sub $8, %rsp
      .cfi_adjust_cfa_offset 8
      call *%rsi
      add $8, %rsp
      .cfi_adjust_cfa_offset -8
      ret)");
}

}  // namespace

// The unwinder calls this for the hooked frame: once while it searches for a handler, and once
// after it has run the destructors of the inner frames.
extern "C" [[gnu::used, gnu::visibility("hidden")]] _Unwind_Reason_Code
stepscope_unwind_personality(int /*version*/, _Unwind_Action actions, _Unwind_Exception_Class,
                             _Unwind_Exception*, _Unwind_Context*) {
  if (actions == _UA_CLEANUP_PHASE) t_unwind_hook();
  return _URC_CONTINUE_UNWIND;
}

void CallWithUnwindHook(void (*function)(void*), void* argument, UnwindHook on_unwind) {
  t_unwind_hook = on_unwind;
  // The compiler would otherwise infer from the assembly that the callee never throws.
  auto* volatile call = CallInHookedFrame;
  call(argument, function);
}

}  // namespace stepscope::torch
