// Observes an exception of the job without catching it. A destructor or a handler cannot do that:
// the job's unwinder would pass its context to the library's statically linked C++ runtime, which
// aborts the process.
#pragma once

namespace stepscope::torch {

using UnwindHook = void (*)();

// Calls `function(argument)`. If an exception propagates out of it, `on_unwind` is called, and must
// not throw. It is not called when the thread is cancelled or exits. Calls must not nest on one
// thread with different hooks.
void CallWithUnwindHook(void (*function)(void*), void* argument, UnwindHook on_unwind);

template <typename Function>
void CallWithUnwindHook(Function& function, UnwindHook on_unwind) {
  CallWithUnwindHook([](void* argument) { (*static_cast<Function*>(argument))(); }, &function,
                     on_unwind);
}

}  // namespace stepscope::torch
