"""Times a callable on a stream over named cases."""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from . import _library
from ._framework import resolve_timer_stream
from ._library import check_status, encode_name

Case = TypeVar("Case")

_CResult = ctypes.c_double * 4  # stepscope_benchmark_result


class BenchmarkResult(NamedTuple):
    """Durations in seconds. `spread` is the interquartile range."""

    median: float
    spread: float
    min: float
    max: float


def _measure_case(
    call: Callable[[], object], stream: int, warm_up: int, runs: int, timer: bytes | None
) -> BenchmarkResult:
    exceptions: list[BaseException] = []

    # An exception cannot propagate through the C library, so it is stored and re-raised.
    def run(_: object) -> int:
        try:
            call()
        except BaseException as error:
            exceptions.append(error)
        return len(exceptions)

    result = _CResult()
    callback = _library.BenchmarkRun(run)
    status = _library.benchmark(callback, None, stream, warm_up, runs, timer, result)
    if exceptions:
        raise exceptions[0]
    check_status(status)
    return BenchmarkResult(*result)


def _format_table(results: Mapping[str, BenchmarkResult]) -> str:
    count = len(results)
    names = (ctypes.c_char_p * count)(*map(encode_name, results))
    c_results = (_CResult * count)(*(_CResult(*result) for result in results.values()))
    write = functools.partial(_library.benchmark_table, names, c_results, count)
    text = ctypes.create_string_buffer(write(None, 0) + 1)
    write(text, len(text))
    return text.value.decode()


def benchmark(
    run: Callable[[Case], object],
    cases: Mapping[str, Case],
    *,
    stream: object = None,
    warm_up: int = 5,
    runs: int = 50,
    publish_as: str | None = None,
    quiet: bool = False,
) -> dict[str, BenchmarkResult]:
    """Times `run(case)` for each case with event timers, and prints a table unless `quiet`.

    With `publish_as`, each run is recorded in the histogram of the timer "<publish_as>/<case>".
    """
    if not (0 <= warm_up < 2**31 and 1 <= runs <= 100_000):
        raise ValueError(f"expected warm_up >= 0 and 1 to 100,000 runs, not {warm_up} and {runs}")
    results = {
        name: _measure_case(
            functools.partial(run, case),
            resolve_timer_stream(stream),
            warm_up,
            runs,
            encode_name(f"{publish_as}/{name}") if publish_as else None,
        )
        for name, case in cases.items()
    }
    if not quiet:
        print(_format_table(results), end="")
    return results
