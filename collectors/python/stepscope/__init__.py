"""Instruments a training job for stepscope: steps, ranges, counters and GPU timers."""

from ._benchmark import BenchmarkResult, benchmark
from ._collector import flush, start, step
from ._library import Error, Status
from ._metrics import Gauge, Histogram, add_samples, add_tokens
from ._ranges import op, phase, range
from ._timers import EventTimer, StreamTimer

__all__ = [
    "BenchmarkResult",
    "Error",
    "EventTimer",
    "Gauge",
    "Histogram",
    "Status",
    "StreamTimer",
    "add_samples",
    "add_tokens",
    "benchmark",
    "flush",
    "op",
    "phase",
    "range",
    "start",
    "step",
]
