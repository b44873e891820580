import importlib
import os
import sys
from pathlib import Path

import numba
import pytest

from crib_env.engine import kernel_cache

HEADER = "import numba.extending, numpy as np, typing\nfrom crib_env.engine.jit import kernel\n"
CALLEE = "@kernel\ndef two(): return {}"
CALLER = "from mine.callee import two\n@kernel\ndef f(): return two()"


@pytest.fixture
def fresh(monkeypatch):
    """Writes a user's package and imports it anew, as the next process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(callee=CALLEE, caller=CALLER, value=2, folder="."):
        Path(folder, "mine").mkdir(parents=True, exist_ok=True)
        for name, text in {
            "__init__": "",
            "callee": callee.format(value),
            "caller": caller,
        }.items():
            Path(folder, f"mine/{name}.py").write_text(HEADER + text)
        monkeypatch.syspath_prepend(Path(folder).resolve())
        for name in "mine", "mine.callee", "mine.caller":
            sys.modules.pop(name, None)
        return importlib.import_module("mine.caller")

    return load


def came_from_disk(module):
    assert module.f() == 2
    return bool(module.f.stats.cache_hits)


def entries():
    return list(Path().rglob("*.kernel"))


@pytest.mark.parametrize(
    "caller",
    [
        CALLER,
        "from .callee import two as t\n@kernel\ndef f(): return t()",
        "from . import callee\n@kernel\ndef f(): return callee.two()",
        "from mine.callee import *\n@kernel\ndef f(): return two()",
        "import mine.callee\n@kernel\ndef f(): return mine.callee.two()",
        "import importlib\nm = importlib.import_module('mine.callee')\nf = kernel(lambda: m.two())",
        "def make():\n from mine.callee import two\n return kernel(lambda: two())\nf = make()",
    ],
)
def test_a_changed_callee_is_compiled_again_however_it_was_imported(fresh, caller):
    assert [fresh(caller=caller, value=value).f() for value in (2, 3)] == [2, 3]
    assert came_from_disk(fresh(caller=caller))


@pytest.mark.parametrize(
    "callee",
    [
        "POINTS = {}\n@kernel\ndef two(): return POINTS",
        "TABLE = np.full(5000, 2); TABLE[2500] = {}\n@kernel\ndef two(): return TABLE[2500]",
        "PAIR = 0, (1, {})\n@kernel\ndef two(): return PAIR[1][1]",
        "@kernel\ndef two(points={}): return points",
        "@numba.njit\ndef two(): return {}",
        "@numba.extending.register_jitable\ndef two(): return {}",
        "def two(): pass\n@numba.extending.overload(two)\ndef _(): return lambda: {}",
        "def two(): pass\nnumba.extending.type_callable(two)(lambda _: lambda: numba.int64)\n"
        "numba.extending.lower_builtin(two)(lambda c, *_: c.get_constant(numba.int64, {}))",
        "@kernel\ndef two(n=1): return {} if n == 0 else two(n - 1)",
    ],
)
def test_so_is_a_change_to_anything_else_that_it_reaches(fresh, callee):
    assert [fresh(callee, value=value).f() for value in (2, 3)] == [2, 3]
    assert came_from_disk(fresh(callee))


def test_so_is_a_named_tuple_whose_fields_change_places(fresh):
    caller = "from mine.callee import Pair\n@kernel\ndef f(pair): return pair.a"
    for fields in "('a', int), ('b', int)", "('b', int), ('a', int)":
        module = fresh("Pair = typing.NamedTuple('Pair', [{}])", caller, fields)
        assert module.f(module.Pair(a=2, b=3)) == 2


def test_a_global_changed_in_a_notebook_leaves_no_stale_entry(fresh):
    callee = "POINTS = {}\n@kernel\ndef two(): return POINTS"
    module = fresh(callee)
    module.two()
    sys.modules["mine.callee"].POINTS = 3
    assert module.f() == 2  # Numba froze the global when it compiled the callee
    assert fresh(callee, value=3).f() == 3


def test_comments_other_kernels_and_another_checkout_need_no_compiling(fresh, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", "shared")
    assert not came_from_disk(fresh())
    assert came_from_disk(fresh("# a note\n@kernel\ndef one(): return 1\n" + CALLEE, folder="b"))


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:900], lambda data: data[:300] + bytes(900) + data[1200:]],
    ids=["emptied", "truncated", "zeroed"],
)
def test_a_damaged_entry_is_compiled_again_and_mended(fresh, damage):
    fresh().f()
    for entry in entries():
        entry.write_bytes(damage(entry.read_bytes()))
    assert [came_from_disk(fresh()) for _ in range(2)] == [False, True]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_only_means_compiling_again(fresh):
    import resource

    module, limits = fresh(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        answer = module.f()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (answer, {entry.stat().st_size for entry in entries()}) == (2, {100})
    assert [came_from_disk(fresh()) for _ in range(2)] == [False, True]


def test_the_entries_used_longest_ago_make_room(fresh, monkeypatch):
    fresh(value=3).f()
    stale = entries()
    for entry in stale:
        os.utime(entry, (0, 0))
    monkeypatch.setattr(kernel_cache, "MAX_BYTES", 100)
    kernel_cache._prune.cache_clear()
    fresh().f()
    assert not any(entry.exists() for entry in stale)
