"""The disk cache of compiled kernels, which cannot go stale and survives damage.

Numba's own cache notices edits only to a kernel's own file. Here an entry is named by a digest of
what went into it: the kernel's bytecode, and the value of each global that it reads, and so on
through all that it calls. It makes no difference how those were imported, or where the files are.
"""

import contextlib
import dis
import functools
import hashlib
import pickle
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, imputils, serialize
from numba.core.compiler import CompileResult
from numba.core.typing import templates

MAX_BYTES = 200_000_000  # in one folder; several times what all the kernels together take
_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}  # known by their versions
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def _digest(*facts: Any) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:24]


def _is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


@functools.cache
def _read(code: CodeType) -> tuple[str, frozenset[str], frozenset[str]]:
    """A digest that leaves out line numbers, the globals that it loads, and all names in it."""
    constants, names = [], set(code.co_names)
    loads = {step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # an inner function or a comprehension
            constant, inner_loads, inner_names = _read(constant)
            loads, names = loads | inner_loads, names | inner_names
        constants.append(constant)
    digest = _digest(code.co_qualname, code.co_code, constants, code.co_names, code.co_varnames)
    return digest, frozenset(loads), frozenset(names)


class _Walk:
    """Describes values by their content, and functions by all that they reach."""

    def __init__(self) -> None:
        self.functions: dict[FunctionType, str] = {}

    def value(self, value: Any, attributes: frozenset[str] = frozenset()) -> Any:
        """`attributes` are those that the code at hand might read, if the value is a module."""
        if isinstance(value, ModuleType):
            read = [] if _is_library(value.__name__) else sorted(attributes & vars(value).keys())
            return value.__name__, [
                self.value(vars(value)[name], attributes - {name}) for name in read
            ]
        if isinstance(value, np.ndarray):
            content = hashlib.sha256(value.tobytes()).digest()
            return value.dtype, value.shape, value.strides, content
        if isinstance(value, tuple | numba.types.BaseTuple):
            kind = getattr(value, "instance_class", type(value))
            return self.value(kind), [self.value(each, attributes) for each in value]
        if isinstance(value, type):  # a named tuple's or an enum's content is in these
            parts = "_fields", "_field_defaults", "__members__"
            return value, [getattr(value, part, None) for part in parts]
        if callable(value) and _is_library(getattr(value, "__module__", None)):
            return value.__module__, getattr(value, "__name__", value)
        if isinstance(getattr(value, "_cache", None), KernelCache):
            # A caller links the code that is already compiled, even if a global has since changed.
            earlier = () if value.py_func in self.functions else value._cache.compiled_from
            return sorted({self.function(value.py_func), *earlier})
        if isinstance(value, FunctionType):
            return self.function(value), [self.function(each) for each in _stand_ins(value)]
        if hasattr(value, "__wrapped__"):  # by another of Numba's decorators
            return self.value(value.__wrapped__), getattr(value, "targetoptions", None)
        return value

    def function(self, function: FunctionType) -> str:
        if function not in self.functions:
            code, loads, names = _read(function.__code__)
            self.functions[function] = code  # which is all that a recursive call will find
            used = [function.__globals__.get(name) for name in sorted(loads)]
            used += [cell.cell_contents for cell in function.__closure__ or ()]
            used += function.__defaults__ or ()
            values = [self.value(each, names) for each in used]
            self.functions[function] = _digest(function.__module__, code, values)
        return self.functions[function]


@functools.cache
def _stand_ins(function: FunctionType) -> list[FunctionType]:
    """What Numba compiles in place of a plain function, by `overload` or `lower_builtin`."""
    kinds = [kind for value, kind in templates.builtin_registry.globals if value is function]
    found = [getattr(each, "_overload_func", None) for kind in kinds for each in kind.templates]
    found += [lower for lower, value, _ in imputils.builtin_registry.functions if value is function]
    return list(filter(None, found))


@functools.cache
def _prune(folder: Path) -> None:
    """Once in a process, delete the entries that were used longest ago, down to `MAX_BYTES`."""
    entries = [(path.stat(), path) for path in folder.glob("*.kernel")]
    total = 0
    for facts, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += facts.st_size
        if total > MAX_BYTES:
            path.unlink(missing_ok=True)


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """One kernel's entries. Numba calls `load_overload`, and if it then compiles, `save_overload`.

    An entry that is missing, damaged or cannot be written only means compiling again.
    """

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel
        self.compiled_from: set[str] = set()  # more than one if a global changed between uses

    @functools.cached_property
    def cache_path(self) -> Path | None:
        """`NUMBA_CACHE_DIR`, which checkouts can share, or else the folder that Numba would use."""
        if numba.config.CACHE_DIR:
            return Path(numba.config.CACHE_DIR, "crib-env")
        try:
            locator = caching.CompileResultCacheImpl(self.kernel.py_func).locator
        except RuntimeError:  # no folder is writable
            return None
        return Path(locator.get_cache_path())

    def _entry(self, signature: Any, context: Any) -> Path | None:
        function, config, walk = self.kernel.py_func, numba.config, _Walk()
        content = walk.function(function)
        self.compiled_from.add(content)
        # This names the machine code, which two closures of one function must not share.
        function.__qualname__ = f"{function.__name__}_{content}"
        tools = sys.version, numba.__version__, np.__version__, context.codegen().magic_tuple()
        settings = config.BOUNDSCHECK, config.OPT, config.DEBUGINFO_DEFAULT
        key = _digest(content, walk.value(signature), tools, settings, self.kernel.targetoptions)
        return self.cache_path and self.cache_path / f"{key}.kernel"

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        context.refresh()
        if not (entry := self._entry(signature, context)):
            return None
        try:
            stored = entry.read_bytes()
        except OSError:
            return None
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() != checksum:
            return None
        with contextlib.suppress(OSError):
            entry.touch()  # for `_prune`
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: CompileResult) -> None:
        entry = self._entry(signature, compiled.target_context)
        if not entry or compiled.library.has_dynamic_globals:  # it holds this process's addresses
            return
        payload = serialize.dumps(compiled._reduce())
        with contextlib.suppress(OSError):
            entry.parent.mkdir(parents=True, exist_ok=True)
            entry.write_bytes(hashlib.sha256(payload).digest() + payload)
            _prune(entry.parent)
