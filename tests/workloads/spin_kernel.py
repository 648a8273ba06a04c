"""Launches kernels of known duration using only the CUDA driver API, real or fake."""

import contextlib
import ctypes
from ctypes import byref, c_size_t, c_uint64, c_void_p

from tests.support.programs import BUILD

SPIN_PTX = b"""
.version 7.0
.target sm_75
.address_size 64
.visible .entry spin(.param .u64 nanoseconds) {
  .reg .u64 length, start, now;
  .reg .pred early;
  ld.param.u64 length, [nanoseconds];
  mov.u64 start, %globaltimer;
again:
  mov.u64 now, %globaltimer;
  sub.u64 now, now, start;
  setp.lt.u64 early, now, length;
  @early bra again;
  ret;
}
"""


def load_fake_hip():
    """Makes the collector select its HIP backend. CUDA must already be initialized."""
    ctypes.CDLL(str(BUILD / "lib" / "libhip_on_cuda.so"))


class Gpu:
    def __init__(self):
        self.driver = ctypes.CDLL("libcuda.so.1")
        context, module, self._spin, stream = (c_void_p() for _ in range(4))
        self.call_driver("cuInit", 0)
        self.call_driver("cuDevicePrimaryCtxRetain", byref(context), 0)
        self.call_driver("cuCtxSetCurrent", context)
        self.call_driver("cuModuleLoadData", byref(module), SPIN_PTX)
        self.call_driver("cuModuleGetFunction", byref(self._spin), module, b"spin")
        self.call_driver("cuStreamCreate", byref(stream), 0)
        self.stream = stream.value
        self.spin(0)  # the first launch loads the kernel
        self.synchronize()

    def call_driver(self, function, *arguments):
        if error := getattr(self.driver, function)(*arguments):
            raise RuntimeError(f"{function} failed with error {error}")

    def spin(self, seconds):
        nanoseconds = c_uint64(round(seconds * 1e9))
        parameters = (c_void_p * 1)(ctypes.addressof(nanoseconds))
        shape = (1, 1, 1, 1, 1, 1, 0)
        self.call_driver(
            "cuLaunchKernel", self._spin, *shape, c_void_p(self.stream), parameters, None
        )

    def synchronize(self):
        self.call_driver("cuStreamSynchronize", c_void_p(self.stream))

    @contextlib.contextmanager
    def capture(self):
        """Uses global mode, the strictest. Sets `captured_node_count`; raises if invalidated."""
        graph, nodes = c_void_p(), c_size_t()
        self.call_driver("cuStreamBeginCapture_v2", c_void_p(self.stream), 0)
        yield
        self.call_driver("cuStreamEndCapture", c_void_p(self.stream), byref(graph))
        self.call_driver("cuGraphGetNodes", graph, None, byref(nodes))
        self.captured_node_count = nodes.value
