// A fake of the current-stream API of PyTorch for ROCm. It always returns the default stream.
#include <cstdint>

#pragma GCC visibility push(default)
namespace c10::hip {

struct HIPStream {
  void* stream() const;

  int8_t device_type;
  int8_t device_index;
  int64_t id;
};

void* HIPStream::stream() const { return reinterpret_cast<void*>(id); }
HIPStream getCurrentHIPStream(int8_t device) { return {1, device, 0}; }

}  // namespace c10::hip
#pragma GCC visibility pop
