"""Starts the collector, marks steps and flushes metrics."""

from __future__ import annotations

from . import _library
from ._framework import resolve_annotation_stream


def start() -> bool:
    """Starts the collector, with or without a GPU, and returns whether it is running.

    Call it after importing the framework and before using a GPU. It is idempotent.
    """
    return bool(_library.start() == 0)


def step(stream: object = None) -> None:
    """Marks the end of a step on `stream`. The first call disables automatic step detection."""
    _library.step_on_stream(resolve_annotation_stream(stream))


def flush() -> None:
    """Publishes the metrics of all completed GPU work, without waiting for pending work."""
    _library.flush()
