"""The engine's kernels on torch tensors, so that deals can be played where the networks are.

On a GPU, numba-cuda compiles the very kernels that the processor runs, with the rows shared out.
"""

import dataclasses
import functools
import importlib.util
import types
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from crib_env.engine.jit import Array

_BLOCKS, _THREADS_A_BLOCK = 4096, 64
_compiled: dict[Callable[..., None], Any] = {}


def playing_device(learning: torch.device) -> torch.device:
    """Where kernels run: beside the networks if they can, and otherwise on the processor."""
    can_launch = learning.type == "cuda" and importlib.util.find_spec("numba_cuda")
    return learning if can_launch else torch.device("cpu")


@functools.cache
def _numpy_dtype(dtype: torch.dtype) -> np.dtype[Any]:
    return torch.empty(0, dtype=dtype).numpy().dtype


@dataclasses.dataclass(frozen=True)
class Records:
    """A structured array, kept in a tensor whose last axis is the bytes of a record, in fours."""

    words: Tensor
    dtype: np.dtype[Any]

    @classmethod
    def blank(cls, shape: Sequence[int], dtype: np.dtype[Any], device: torch.device) -> Self:
        words = torch.zeros((*shape, dtype.itemsize // 4), dtype=torch.int32, device=device)
        return cls(words, dtype)

    @classmethod
    def of(cls, records: Array, device: torch.device) -> Self:
        """On the processor, it shares their memory."""
        words = records.view((np.int32, (records.dtype.itemsize // 4,)))
        return cls(torch.as_tensor(words, device=device), records.dtype)

    def __len__(self) -> int:
        return len(self.words)

    @property
    def device(self) -> torch.device:
        return self.words.device

    def take(self, rows: Tensor) -> Self:
        return type(self)(self.words.index_select(0, rows), self.dtype)

    def copy(self) -> Self:
        return type(self)(self.words.clone(), self.dtype)

    def and_again(self, rows: Tensor) -> Self:
        """All of them, followed by copies of some."""
        return type(self)(torch.cat([self.words, self.take(rows).words]), self.dtype)

    def field(self, name: str) -> Tensor:
        """One field of each record, which can be written to."""
        assert self.dtype.fields
        kind, offset, *_ = self.dtype.fields[name]
        first, numbers = (
            offset // kind.base.itemsize,
            self.words.view(getattr(torch, kind.base.name)),
        )
        return numbers[..., first : first + kind.shape[0]] if kind.shape else numbers[..., first]

    def numbers(self) -> Tensor:
        """A network's inputs, whose fields are all float32."""
        return self.words.view(torch.float32)

    def numpy(self) -> Array:
        return self.words.cpu().numpy().view(self.dtype)[..., 0]


def launch(kernel: Callable[..., None], rows: Records | Tensor, *arguments: Any) -> None:
    """Run a kernel that loops over `each_row` of its first argument, wherever that is."""
    if not len(rows):
        return
    if rows.device.type == "cpu":
        kernel(*_converted((rows, *arguments), lambda array: array.numpy()))
    else:
        on_gpu = _converted((rows, *arguments), _gpu_array)
        if kernel not in _compiled:  # each has one signature, and finding that out is slow
            _compiled[kernel] = _for_gpu(kernel).specialize(*on_gpu)[_BLOCKS, _THREADS_A_BLOCK]
        _compiled[kernel](*on_gpu)


def _converted(value: Any, convert: Callable[[Records | Tensor], Any]) -> Any:
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_converted(each, convert) for each in value)
    return convert(value) if isinstance(value, Records | Tensor) else value


def _gpu_array(array: Records | Tensor) -> Any:
    from numba import cuda

    if isinstance(array, Records):
        tensor, shape, dtype = array.words, array.words.shape[:-1], array.dtype
    else:
        tensor, shape, dtype = array, array.shape, _numpy_dtype(array.dtype)
    assert tensor.is_contiguous()
    interface = {"shape": tuple(shape), "typestr": dtype, "data": (tensor.data_ptr(), False)}
    return cuda.from_cuda_array_interface(interface | {"version": 3}, owner=tensor)


def _for_gpu(kernel: Any) -> Any:
    from numba import cuda

    def each_row(rows: int) -> range:  # those of one thread
        return range(cuda.grid(1), rows, cuda.gridsize(1))

    def scratch(size: int, dtype: Any) -> Any:
        return cuda.local.array(size, dtype, alignment=8)

    source = kernel.py_func
    names = source.__globals__ | {
        each.__name__: cuda.jit(each, device=True, inline="always") for each in (each_row, scratch)
    }
    return cuda.jit(types.FunctionType(source.__code__, names))
