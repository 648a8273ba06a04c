#include "collectors/platform/python_interpreter.h"

#include <string_view>

#include "collectors/platform/shared_library.h"

namespace stepscope::platform {
namespace {

// The `step` wrapper is 2 frames above its range in eager mode, and about 4 frames above its
// compiled region under torch.compile.
constexpr int kMaxOptimizerFrameCount = 8;
constexpr int kMaxCompilerFrameCount = 512;

}  // namespace

void PythonInterpreter::Load() {
  const SharedLibrary python = SharedLibrary::OpenGlobalScope();
  loaded_ = (python.Bind("Py_IsFinalizing", is_finalizing_) ||  // public since Python 3.13
             python.Bind("_Py_IsFinalizing", is_finalizing_)) &&
            python.Bind("PyGILState_GetThisThreadState", get_thread_state_) &&
            python.Bind("PyGILState_Ensure", acquire_gil_) &&
            python.Bind("PyGILState_Release", release_gil_) &&
            python.Bind("PyEval_GetFrame", get_current_frame_) &&
            python.Bind("PyFrame_GetBack", get_caller_frame_) &&
            python.Bind("PyFrame_GetCode", get_frame_code_) &&
            python.Bind("PyImport_GetModuleDict", get_modules_) &&
            python.Bind("PyObject_GetAttrString", get_attribute_) &&
            python.Bind("PyMapping_GetItemString", get_mapping_item_) &&
            python.Bind("PySequence_GetItem", get_sequence_item_) &&
            python.Bind("PyObject_CallMethod", call_method_) &&
            python.Bind("PyUnicode_AsUTF8", get_utf8_) && python.Bind("PyLong_AsLong", get_long_) &&
            python.Bind("Py_IncRef", incref_) && python.Bind("Py_DecRef", decref_) &&
            python.Bind("PyErr_Occurred", get_pending_error_) &&
            python.Bind("PyErr_Clear", clear_error_);
}

template <typename Function>
auto PythonInterpreter::CallWithGil(Function function) const {
  decltype(function()) result{};
  if (!loaded_ || is_finalizing_() != 0 || get_thread_state_() == nullptr) return result;
  const int gil_state = acquire_gil_();
  if (get_pending_error_() == nullptr) {
    result = function();
    clear_error_();
  }
  release_gil_(gil_state);
  return result;
}

template <typename Visitor>
auto PythonInterpreter::SearchFrames(int max_frame_count, Visitor visit) const {
  return CallWithGil([&] {
    Object* frame = get_current_frame_();
    incref_(frame);
    decltype(visit(frame)) result{};
    for (int i = 0; i < max_frame_count && frame != nullptr && !result; ++i) {
      result = visit(frame);
      clear_error_();
      Object* const caller = get_caller_frame_(frame);
      decref_(frame);
      frame = caller;
    }
    decref_(frame);
    return result;
  });
}

// torch.optim wraps every optimizer's `step` in the same function, whose first argument is the
// optimizer.
uint64_t PythonInterpreter::FindRunningOptimizer() const {
  return SearchFrames(kMaxOptimizerFrameCount, [&](Object* frame) -> uint64_t {
    if (!MatchFrame(frame, "optim/optimizer.py", "wrapper")) return 0;
    Object* const locals = get_attribute_(frame, "f_locals");
    if (locals == nullptr) return 0;
    // The local variable `self` is not usable, because torch.compile omits it.
    Object* const arguments = get_mapping_item_(locals, "args");
    Object* const optimizer = arguments != nullptr ? get_sequence_item_(arguments, 0) : nullptr;
    decref_(optimizer);
    decref_(arguments);
    decref_(locals);
    return reinterpret_cast<uintptr_t>(optimizer);
  });
}

bool PythonInterpreter::IsCreatingLoaderIterator() const {
  return SearchFrames(
      1, [&](Object* frame) { return MatchFrame(frame, "utils/data/dataloader.py", "__init__"); });
}

bool PythonInterpreter::IsCompiling() const {
  return SearchFrames(kMaxCompilerFrameCount, [&](Object* frame) {
    return MatchFrame(frame, "_dynamo/convert_frame.py", "");
  });
}

ProcessGroup PythonInterpreter::FindDefaultProcessGroup() const {
  return CallWithGil([&]() -> ProcessGroup {
    Object* const module = get_mapping_item_(get_modules_(), "torch.distributed.distributed_c10d");
    Object* const group = TakeAttribute(TakeAttribute(module, "_world"), "_default_pg");
    if (group == nullptr) return {};
    const long rank = CallIntegerMethod(group, "rank");  // fails for None
    const long size = rank >= 0 ? CallIntegerMethod(group, "size") : -1;
    decref_(group);
    if (rank < 0 || rank >= size) return {};
    return {static_cast<uint32_t>(rank), static_cast<uint32_t>(size)};
  });
}

bool PythonInterpreter::MatchFrame(Object* frame, const char* file_suffix,
                                   const char* function_suffix) const {
  Object* const code = get_frame_code_(frame);
  const bool matches = AttributeEndsWith(code, "co_name", function_suffix) &&
                       AttributeEndsWith(code, "co_filename", file_suffix);
  decref_(code);
  return matches;
}

bool PythonInterpreter::AttributeEndsWith(Object* object, const char* attribute,
                                          const char* suffix) const {
  Object* const value = get_attribute_(object, attribute);
  const char* const text = value != nullptr ? get_utf8_(value) : nullptr;
  const bool matches = text != nullptr && std::string_view(text).ends_with(suffix);
  decref_(value);
  return matches;
}

PythonInterpreter::Object* PythonInterpreter::TakeAttribute(Object* object,
                                                            const char* attribute) const {
  Object* const value = object != nullptr ? get_attribute_(object, attribute) : nullptr;
  decref_(object);
  return value;
}

long PythonInterpreter::CallIntegerMethod(Object* object, const char* method) const {
  Object* const result = call_method_(object, method, nullptr);
  const long value = result != nullptr ? get_long_(result) : -1;
  decref_(result);
  return value;
}

}  // namespace stepscope::platform
