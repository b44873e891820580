"""Kernels as plain Python, under `NUMBA_DISABLE_JIT=1`.

Compiled code reads a record's fields as attributes, and does its sums in 64 bits. NumPy does
neither: `1 << card` is 0 for an int8 card. So a kernel's arguments are wrapped to behave that way.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

_READ_AS_PYTHON = {np.bool_, np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32}


class _Record(np.record):  # type: ignore[misc]
    def __getattribute__(self, name: str) -> Any:
        value = super().__getattribute__(name)
        return value if name == "dtype" else _wrapped(value)


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _wrapped(super().__getitem__(index))

    def __iter__(self) -> Iterator[Any]:
        return map(_wrapped, self.view(np.ndarray))


def _each(change: Callable[[Any], Any], values: tuple[Any, ...]) -> Any:
    return getattr(values, "_make", tuple)(map(change, values))  # a named tuple keeps its names


def _wrapped(value: Any) -> Any:
    if type(value) in _READ_AS_PYTHON:
        return value.item()
    if type(value) is np.ndarray:
        return value.view((_Record, value.dtype) if value.dtype.names else value.dtype, _Array)
    if type(value) is np.void:
        return value.view((_Record, value.dtype))
    return _each(_wrapped, value) if isinstance(value, tuple) else value


def _unwrapped(value: Any) -> Any:
    if type(value) is _Array:
        return value.view(np.ndarray)
    return _each(_unwrapped, value) if isinstance(value, tuple) else value


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that gives the same answers without being compiled."""

    @functools.wraps(function)
    def run(*arguments: Any, **named: Any) -> Any:
        with np.errstate(over="ignore"):  # the random number generator relies on wrapping round
            return _unwrapped(function(*map(_wrapped, arguments), **named))

    return run
