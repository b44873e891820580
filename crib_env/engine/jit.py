"""The one decorator that compiles kernels, with a disk cache that cannot go stale."""

import contextlib
import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numba
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Record: TypeAlias = Any  # one element of a structured array, read by field name
Function = TypeVar("Function", bound=Callable[..., Any])

_PROJECT_IMPORT = re.compile(rb"^from (crib_[\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)


@functools.cache
def _source(module: str) -> bytes:
    path = getattr(sys.modules.get(module), "__file__", None)
    return Path(path).read_bytes() if path else b""


@functools.cache
def source_digest(module: str) -> str:
    """A digest of a module and of every project module that it imports, however indirectly."""
    reached = [module]
    for name in reached:
        for origin, names in _PROJECT_IMPORT.findall(_source(name)):
            submodules = [origin + b"." + word for word in re.findall(rb"\w+", names)]
            found = (each.decode() for each in [origin, *submodules])
            reached += [each for each in found if each in sys.modules and each not in reached]
    sources = b"".join(_source(name) for name in sorted(reached))
    # Numba's own cache key leaves bounds checking out.
    return hashlib.sha256(sources + str(numba.config.BOUNDSCHECK).encode()).hexdigest()[:12]


def kernel(function: Function) -> Function:
    """Compile on first use. Kernels check nothing: validate before calling one.

    Numba notices edits only to a kernel's own file, so the digest of everything the kernel can
    reach goes into its qualified name, which names its cache file.
    """
    function.__qualname__ += "_" + source_digest(function.__module__)
    compiled = numba.njit(nogil=True, error_model="numpy", forceinline=True)(function)
    with contextlib.suppress(RuntimeError):  # no writable folder: compile in each process
        compiled.enable_caching()
    return compiled  # type: ignore[no-any-return]
