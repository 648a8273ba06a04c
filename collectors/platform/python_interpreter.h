// The library's only use of the Python C API. It reads what PyTorch keeps only in Python objects,
// and runs no Python code, which torch.compile could intercept.
#pragma once

#include <cstdint>

namespace stepscope::platform {

struct alignas(8) ProcessGroup {
  uint32_t rank = 0;
  uint32_t size = 0;  // 0 if there is no group
};

// Threads: Load() must complete before the first call of another method. Those are thread-safe.
// Lock order: they acquire the GIL, which precedes every lock of the library.
//
// Python may terminate the thread while it acquires the GIL, so no calling frame may have a
// destructor or an exception handler: unwinding through the library's statically linked C++ runtime
// would abort the process.
class PythonInterpreter {
 public:
  // Binds the Python C API. In a process without Python, the other methods return 0 or false.
  void Load();

  // Returns the address of the optimizer whose `step` the calling thread is executing, or 0. An
  // optimizer's range contains only its class name, so two alternating Adam instances would look
  // like one that steps twice. PyTorch's public step hooks would identify it too, but torch.compile
  // traces and guards them, so registering one recompiles the optimizer.
  uint64_t FindRunningOptimizer() const;
  // Whether the calling thread's innermost frame is the constructor of a DataLoader's iterator.
  bool IsCreatingLoaderIterator() const;
  // Whether torch.compile is compiling a function on the calling thread.
  bool IsCompiling() const;
  // Returns the first of torch.distributed's groups, which contains every rank.
  ProcessGroup FindDefaultProcessGroup() const;

 private:
  struct Object;

  // Returns the result of `function`, which runs with the GIL held, or zero if Python is unusable.
  template <typename Function>
  auto CallWithGil(Function function) const;
  // Returns the first nonzero result of `visit` for the innermost `max_frame_count` frames, or
  // zero.
  template <typename Visitor>
  auto SearchFrames(int max_frame_count, Visitor visit) const;
  bool MatchFrame(Object* frame, const char* file_suffix, const char* function_suffix) const;
  bool AttributeEndsWith(Object* object, const char* attribute, const char* suffix) const;
  // Releases `object`. Returns null if it is null or has no such attribute.
  Object* TakeAttribute(Object* object, const char* attribute) const;
  // Returns -1 if the call fails.
  long CallIntegerMethod(Object* object, const char* method) const;

  bool loaded_ = false;
  int (*is_finalizing_)() = nullptr;
  void* (*get_thread_state_)() = nullptr;
  int (*acquire_gil_)() = nullptr;
  void (*release_gil_)(int) = nullptr;
  Object* (*get_current_frame_)() = nullptr;
  Object* (*get_caller_frame_)(Object*) = nullptr;
  Object* (*get_frame_code_)(Object*) = nullptr;
  Object* (*get_modules_)() = nullptr;
  Object* (*get_attribute_)(Object*, const char*) = nullptr;
  Object* (*get_mapping_item_)(Object*, const char*) = nullptr;
  Object* (*get_sequence_item_)(Object*, intptr_t) = nullptr;
  Object* (*call_method_)(Object*, const char* name, const char* format, ...) = nullptr;
  const char* (*get_utf8_)(Object*) = nullptr;
  long (*get_long_)(Object*) = nullptr;
  void (*incref_)(Object*) = nullptr;
  void (*decref_)(Object*) = nullptr;
  Object* (*get_pending_error_)() = nullptr;
  void (*clear_error_)() = nullptr;
};

}  // namespace stepscope::platform
