"""Counters, gauges and histograms."""

from __future__ import annotations

import operator
from collections.abc import Callable
from ctypes import byref, c_void_p
from typing import Any, SupportsFloat, SupportsIndex

from . import _library
from ._library import Status, check_status, encode_name


def _validate_count(count: SupportsIndex) -> int:
    number = operator.index(count)
    if not 0 <= number < 2**63:
        raise ValueError(f"count must be from 0 to 2**63 - 1, not {number}")
    return number


def add_samples(count: SupportsIndex) -> None:
    """Adds `count`, the samples that this process has trained on, to stepscope_samples_total."""
    _library.add_samples(_validate_count(count))


def add_tokens(count: SupportsIndex) -> None:
    """Adds `count`, the tokens that this process has trained on, to stepscope_tokens_total."""
    _library.add_tokens(_validate_count(count))


class _Metric:
    def __init__(self, name: str, register: Callable[..., int]) -> None:
        self._name = name
        self._handle = c_void_p()
        check_status(register(encode_name(name), byref(self._handle)))

    def __reduce__(self) -> tuple[Any, ...]:
        """Allows a model that holds a metric to be copied and pickled."""
        return type(self), (self._name,)


class Gauge(_Metric):
    """The series stepscope_custom_value{metric=name}."""

    def __init__(self, name: str) -> None:
        super().__init__(name, _library.gauge_register)

    def set(self, value: SupportsFloat) -> bool:
        """Returns False if `value` is not finite, so that a NaN loss does not raise."""
        return bool(_library.gauge_set(self._handle, float(value)) == Status.OK)


class Histogram(_Metric):
    """The series stepscope_custom_distribution{metric=name}."""

    def __init__(self, name: str) -> None:
        super().__init__(name, _library.histogram_register)

    def observe(self, value: SupportsFloat) -> bool:
        """Returns whether `value` was recorded. The valid range is 0 to 2**64."""
        return bool(_library.histogram_observe(self._handle, float(value)) == Status.OK)
