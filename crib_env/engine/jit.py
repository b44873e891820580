"""The one decorator that compiles kernels."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.core.types.misc import unliteral
from numpy.typing import NDArray

from crib_env.engine.interpreted import interpreted
from crib_env.engine.kernel_cache import KernelCache

type Array = NDArray[Any]
type Record = Any  # one element of a structured array, read by field name

_OPTIONS = {"nogil": True, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}

# A kernel whose rows are independent can also be launched on a GPU, with a thread for each. It says
# so by looping over `each_row`, and allocates only by `scratch`, at a constant size, before that.
each_row, scratch = range, np.empty


def kernel[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    """Compile on first use, and keep the result on disk until something that it uses changes.

    Kernels check nothing: validate before calling one. With `NUMBA_DISABLE_JIT=1` they run as
    Python, for a debugger.
    """
    if numba.config.DISABLE_JIT:
        return cast(Function, interpreted(function))
    compiled = numba.njit(**_OPTIONS, **options)(function)
    compiled._cache = KernelCache(compiled)  # where `cache=True` would put Numba's own
    # Numba would compile a kernel again for each constant that another passes to it.
    template = compiled.get_call_template
    compiled.get_call_template = lambda types, named: template(tuple(map(unliteral, types)), named)
    return cast(Function, compiled)


def reordering_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums may be taken in any order, and so many terms at once."""
    return kernel(function, fastmath={"reassoc", "contract"})
