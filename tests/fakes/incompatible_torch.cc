// A fake PyTorch whose RecordFunctionCallback has an additional field before `scopes`. It aborts if
// a global callback is registered.
#include <array>
#include <cstdint>
#include <cstdlib>

namespace at {

enum class RecordScope : uint8_t {};

struct RecordFunctionCallback {
  std::array<void*, 2> functions;
  double sampling_probability;
  bool new_field;
  std::array<bool, 10> scopes;
};

struct StepCallbacks {
  std::array<void*, 12> words;
};

struct RecordFunction {
  const char* name() const;
};

static RecordFunctionCallback g_callback;

uint64_t addThreadLocalCallback(RecordFunctionCallback callback) {
  g_callback = callback;
  return 1;
}

StepCallbacks getStepCallbacks(RecordScope scope) {
  if (!g_callback.scopes[static_cast<size_t>(scope)]) return {};
  return {{nullptr, nullptr, g_callback.functions[0], g_callback.functions[1]}};
}

uint64_t addGlobalCallback(RecordFunctionCallback) { std::abort(); }
void removeCallback(uint64_t) {}
void disableCallback(uint64_t) {}
void reenableCallback(uint64_t) {}
bool isRecordFunctionEnabled() { return true; }
void enableRecordFunction(bool) {}
const char* RecordFunction::name() const { return ""; }

namespace sequence_number {
uint64_t peek() { return 0; }
}  // namespace sequence_number
}  // namespace at

namespace c10 {
struct GradMode {
  static bool is_enabled();
};
bool GradMode::is_enabled() { return true; }
}  // namespace c10

namespace torch::autograd {
int get_current_graph_task_id() { return -1; }
}  // namespace torch::autograd
