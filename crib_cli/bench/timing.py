"""How a figure is timed. Peers are timed in the same run, in alternating turns."""

import importlib
import statistics
import time
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import threadpoolctl

Job = Callable[[], float]  # does some work, and says how much


class Figure(NamedTuple):
    name: str
    value: float
    unit: str
    ratio: float | None = None
    beside: str = ""  # what the ratio is to


def rates(jobs: Mapping[str, Job], seconds: float, turns: int = 5) -> dict[str, float]:
    """Each job's median work a second, after a call to warm it up."""
    found: dict[str, list[float]] = {name: [] for name in jobs}
    with threadpoolctl.threadpool_limits(1, "blas"):
        for job in jobs.values():
            job()
        for _ in range(turns):
            for name, job in jobs.items():
                began, work = time.perf_counter(), job()
                while time.perf_counter() - began < seconds / turns:
                    work += job()
                found[name].append(work / (time.perf_counter() - began))
    return {name: statistics.median(each) for name, each in found.items()}


def seconds_for(job: Callable[[], object]) -> float:
    """For a job that is long enough to time once."""
    began = time.perf_counter()
    job()
    return time.perf_counter() - began


def openspiel() -> Any:
    """The module `pyspiel`, or None with a warning."""
    try:
        return importlib.import_module("pyspiel")
    except ModuleNotFoundError:
        warnings.warn("to compare with OpenSpiel: pip install 'crib-env[openspiel]'", stacklevel=1)
        return None
