"""Timers on a stream."""

from __future__ import annotations

from collections.abc import Callable
from ctypes import byref, c_double, c_int64, c_void_p
from typing import Any, TypeVar

from . import _library
from ._framework import resolve_timer_stream
from ._library import Status, check_status, encode_name

Self = TypeVar("Self", bound="EventTimer")


class EventTimer:
    """Times work on a stream by the GPU's own clock, or with no GPU by the host's.

    With a `name`, each interval is also recorded asynchronously in
    stepscope_timer_duration_seconds. `stream` defaults to PyTorch's current stream, or without
    PyTorch to the default stream. Not thread-safe.
    """

    _KIND = 0  # a value of stepscope_timer_kind

    def __init__(self, name: str | None = None, stream: object = None) -> None:
        self._name = name
        self._stream = stream
        self._handle = c_void_p()
        encoded = None if name is None else encode_name(name)
        check_status(_library.timer_create(self._KIND, encoded, byref(self._handle)))

    # The default argument outlives the module, at exit.
    def __del__(self, destroy: Callable[[c_void_p], None] = _library.timer_destroy) -> None:
        destroy(self._handle)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, for example in a copied model, is a new timer with the same name."""
        return type(self), (self._name, self._stream)

    def start(self) -> None:
        check_status(_library.timer_start(self._handle, resolve_timer_stream(self._stream)))

    def stop(self) -> None:
        check_status(_library.timer_stop(self._handle))

    def __enter__(self: Self) -> Self:
        self.start()
        return self

    def __exit__(self, exception_type: object, error: object, traceback: object) -> None:
        self.stop()

    def elapsed(self) -> float:
        """Returns the duration in seconds. Blocks until the stream has reached the stop event."""
        seconds = c_double()
        check_status(_library.timer_elapsed(self._handle, True, byref(seconds)))
        return seconds.value

    def poll(self) -> float | None:
        """Like `elapsed`, but returns None instead of blocking."""
        seconds = c_double()
        status = _library.timer_elapsed(self._handle, False, byref(seconds))
        if status == Status.NOT_READY:
            return None
        check_status(status)
        return seconds.value


class StreamTimer(EventTimer):
    """Reads the wall clock when the stream reaches the start and the stop, briefly stalling it."""

    _KIND = 1

    def times(self) -> tuple[float, float]:
        """Returns the start and stop as Unix times in seconds. Blocks until the stop is reached."""
        start, stop = c_int64(), c_int64()
        check_status(_library.timer_times(self._handle, True, byref(start), byref(stop)))
        return start.value / 1e9, stop.value / 1e9
