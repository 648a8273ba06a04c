"""Queries the job's framework if it is loaded. Never imports a framework."""

from __future__ import annotations

from sys import modules
from typing import Any

# Equals STEPSCOPE_FRAMEWORK_STREAM.
_FRAMEWORK_STREAM = -1


def is_being_compiled() -> bool:
    """Returns whether torch.compile is tracing the caller, where a C call causes a graph break."""
    compiler = modules.get("torch.compiler")
    try:
        return compiler is not None and compiler.is_dynamo_compiling()
    except AttributeError:  # before PyTorch 2.3, or during its import
        return False


def _get_stream_handle(stream: Any) -> int:
    if isinstance(stream, int):
        return stream
    for attribute in ("cuda_stream", "ptr"):  # PyTorch's, CuPy's
        if hasattr(stream, attribute):
            return int(getattr(stream, attribute))
    raise TypeError(f"expected a PyTorch or CuPy stream, or a handle as an int, not {stream!r}")


def resolve_annotation_stream(stream: object) -> int:
    """Returns the handle for a step, phase or op. The collector resolves None lazily."""
    return _FRAMEWORK_STREAM if stream is None else _get_stream_handle(stream)


def resolve_timer_stream(stream: object) -> int:
    """Returns the handle for a timer. Resolves None here, since timers need no collector."""
    if stream is not None:
        return _get_stream_handle(stream)
    cuda = modules.get("torch.cuda")
    return _get_stream_handle(cuda.current_stream()) if cuda and cuda.is_initialized() else 0
