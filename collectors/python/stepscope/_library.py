"""Finds libstepscope.so, and declares the functions of stepscope.h."""

from __future__ import annotations

import contextlib
import ctypes
import enum
import os
from ctypes import c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

_LIBRARY_NAME = "libstepscope.so"


def _load_library() -> ctypes.CDLL:
    """Prefers a copy that is loaded or will be injected: two copies would run two collectors."""
    with contextlib.suppress(OSError):
        return ctypes.CDLL(_LIBRARY_NAME, os.RTLD_NOLOAD)
    injected = [os.environ.get(f"{tool}_INJECTION64_PATH", "") for tool in ("CUDA", "NVTX")]
    # These environment variables may name another tool's library, which must not be loaded early.
    paths = [path for path in injected if Path(path).name.startswith("libstepscope")]
    paths.append(str(Path(__file__).parent / "lib" / _LIBRARY_NAME))
    try:
        return ctypes.CDLL(next(filter(os.path.exists, paths), _LIBRARY_NAME))
    except OSError as error:
        raise ImportError(
            f"stepscope needs {_LIBRARY_NAME} ({error}). Run the job under `stepscope run`, "
            "or put the library's directory on LD_LIBRARY_PATH."
        ) from error


_library = _load_library()


def _declare_function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.CFUNCTYPE(result, *arguments)((f"stepscope_{name}", _library))


def _declare_fast_function(name: str) -> Any:
    """Holds the GIL and skips argument conversion, which saves a third of the call's cost."""
    function = ctypes.PyDLL(_library._name, handle=_library._handle)[f"stepscope_{name}"]
    function.restype = None
    return function


BenchmarkRun = ctypes.CFUNCTYPE(c_int, c_void_p)

status_text = _declare_function("status_text", c_char_p, c_int)
start = _declare_function("start", c_int)
flush = _declare_function("flush", None)
step_on_stream = _declare_function("step_on_stream", None, c_void_p)
fast_range_push = _declare_fast_function("range_push")
fast_range_pop = _declare_fast_function("range_pop")
range_push_role = _declare_function("range_push_role", None, c_char_p, c_int, c_void_p)
op_push = _declare_function("op_push", None, c_char_p, c_char_p, c_void_p)
range_pop = _declare_function("range_pop", None)
add_samples = _declare_function("add_samples", None, c_int64)
add_tokens = _declare_function("add_tokens", None, c_int64)
gauge_register = _declare_function("gauge_register", c_int, c_char_p, c_void_p)
gauge_set = _declare_function("gauge_set", c_int, c_void_p, c_double)
histogram_register = _declare_function("histogram_register", c_int, c_char_p, c_void_p)
histogram_observe = _declare_function("histogram_observe", c_int, c_void_p, c_double)
timer_create = _declare_function("timer_create", c_int, c_int, c_char_p, c_void_p)
timer_destroy = _declare_function("timer_destroy", None, c_void_p)
timer_start = _declare_function("timer_start", c_int, c_void_p, c_void_p)
timer_stop = _declare_function("timer_stop", c_int, c_void_p)
timer_elapsed = _declare_function("timer_elapsed", c_int, c_void_p, c_int, c_void_p)
timer_times = _declare_function("timer_times", c_int, c_void_p, c_int, c_void_p, c_void_p)
benchmark = _declare_function(
    "benchmark", c_int, BenchmarkRun, c_void_p, c_void_p, c_int, c_int, c_char_p, c_void_p
)
benchmark_table = _declare_function(
    "benchmark_table", c_size_t, c_void_p, c_void_p, c_size_t, c_void_p, c_size_t
)


class Status(enum.IntEnum):
    """The values of stepscope_status."""

    OK = 0
    NOT_READY = 1
    ARGUMENT = 2
    NOT_STARTED = 3
    ALREADY_STARTED = 4
    NOT_STOPPED = 5
    CAPTURED = 6
    CONTEXT = 7
    GPU = 8
    TOO_MANY = 9
    MEMORY = 10
    CANCELLED = 11


class Error(RuntimeError):
    """A library call failed. `status` is a value of Status."""

    def __init__(self, status: int) -> None:
        super().__init__(status)
        self.status = status

    def __str__(self) -> str:
        return str(status_text(self.status).decode())


def check_status(status: int) -> None:
    if status != Status.OK:
        raise Error(status)


def encode_name(name: str) -> bytes:
    # Not name.encode, so that a non-str argument raises TypeError.
    return str.encode(name, "utf-8", "replace")
