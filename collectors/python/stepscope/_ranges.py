"""Ranges, phases and ops, each a context manager and a decorator.

They are thread-local, so none may span an `await` or a `yield`. In code that torch.compile
traces they are no-ops, which avoids graph breaks.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

from . import _library
from ._framework import is_being_compiled, resolve_annotation_stream
from ._library import encode_name, fast_range_pop, fast_range_push

Function = TypeVar("Function", bound="Callable[..., Any]")

# The values of stepscope_role.
_ROLES = {"data": 1, "forward": 2, "backward": 3, "optimizer": 4}


class _Scope:
    __slots__ = ("_pushed",)
    # Cached for __exit__: torch.compile may trace only one of __enter__ and __exit__.
    _pushed: bool

    def __enter__(self) -> None:
        self._pushed = not is_being_compiled()
        if self._pushed:
            self._push()

    def __exit__(self, exception_type: object, error: object, traceback: object) -> None:
        if self._pushed:
            _library.range_pop()

    def _push(self) -> None:
        raise NotImplementedError

    def __call__(self, function: Function) -> Function:
        suspension_predicates = (
            inspect.iscoroutinefunction,
            inspect.isgeneratorfunction,
            inspect.isasyncgenfunction,
        )
        if any(predicate(function) for predicate in suspension_predicates):
            raise TypeError(
                f"{function!r} is a coroutine or generator function, which cannot be timed"
            )

        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            # torch.compile cannot trace a mutation of an object created outside the graph.
            if is_being_compiled():
                return function(*arguments, **keywords)
            with self:
                return function(*arguments, **keywords)

        # torch.compile limits recompilations per code object, so each wrapper gets its own.
        wrapper.__code__ = wrapper.__code__.replace()
        return cast(Function, functools.wraps(function)(wrapper))


class range(_Scope):
    """A named range. It is always timed on the host, and names the kernels launched inside it."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = name

    # These overrides are a fast path, because a job can open thousands of ranges per step.
    def __enter__(self) -> None:
        self._pushed = pushed = not is_being_compiled()
        if pushed:
            fast_range_push(encode_name(self._name))

    def __exit__(self, exception_type: object, error: object, traceback: object) -> None:
        if self._pushed:
            fast_range_pop()


class phase(_Scope):
    """A phase of the step. Marking any but "data" disables automatic phase detection."""

    __slots__ = ("_role", "_stream")

    def __init__(
        self, name: Literal["data", "forward", "backward", "optimizer"], stream: object = None
    ) -> None:
        if name not in _ROLES:
            raise ValueError(f"a phase is one of {', '.join(_ROLES)}, not {name!r}")
        self._role = _ROLES[name]
        self._stream = stream

    def _push(self) -> None:
        _library.range_push_role(None, self._role, resolve_annotation_stream(self._stream))


class op(_Scope):
    """An op, named after its type, or with `detail: kernel` after its instance."""

    __slots__ = ("_instance", "_stream", "_type")

    def __init__(self, type: str, instance: str = "", stream: object = None) -> None:
        self._type = type
        self._instance = instance
        self._stream = stream

    def _push(self) -> None:
        _library.op_push(
            encode_name(self._type),
            encode_name(self._instance),
            resolve_annotation_stream(self._stream),
        )
