"""A time limit on each call of an agent, which could otherwise hang a match for ever."""

import contextlib
import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from numba.core import event

from crib_env.user_code import CURRENT_CALL, DEFAULT_TIMEOUT, Overdue


class _Clock(event.Listener):  # type: ignore[misc]
    """Times this thread's current call. Compiling kernels is not the agent's time."""

    def __init__(self) -> None:
        self.call = vars(CURRENT_CALL)  # this thread's, in a form that another can read
        self.compiling, self.compiled_at = 0, 0.0

    def on_start(self, started: Any) -> None:
        self.compiling += 1

    def on_end(self, ended: Any) -> None:
        self.compiled_at = time.monotonic()
        self.compiling = max(self.compiling - 1, 0)

    def seconds(self) -> float:
        began = self.call.get("began")
        if began is None or self.compiling:
            return 0.0
        return time.monotonic() - max(float(began), self.compiled_at)


@contextlib.contextmanager
def time_limit(timeout: float | None, may_hang: bool) -> Iterator[None]:
    """Stop any one call of a user's code or program that takes longer, in seconds.

    With None, programs keep their own limits and functions have the default one. The timer is
    taken over only if some agent `may_hang`.
    """
    clock, limit = _Clock(), timeout or DEFAULT_TIMEOUT
    has_signals = sys.platform != "win32" and threading.current_thread() is threading.main_thread()
    watch = _watch_by_signal if has_signals else _watch_from_a_thread
    outer = CURRENT_CALL.limit
    CURRENT_CALL.limit = timeout
    try:
        with contextlib.ExitStack() as stack:
            if may_hang:
                stack.enter_context(event.install_listener("numba:compiler_lock", clock))
                stack.enter_context(watch(lambda: clock.seconds() > limit, max(limit / 4, 0.01)))
            yield
    finally:
        CURRENT_CALL.limit = outer


@contextlib.contextmanager
def _watch_by_signal(overdue: Callable[[], bool], period: float) -> Iterator[None]:
    def check(*_: object) -> None:
        if overdue():
            raise Overdue

    handler = signal.signal(signal.SIGALRM, check)
    timer = signal.setitimer(signal.ITIMER_REAL, period, period)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


@contextlib.contextmanager
def _watch_from_a_thread(overdue: Callable[[], bool], period: float) -> Iterator[None]:
    """Unlike a signal, this cannot wake a call that is blocked: it acts once Python runs again."""
    watched, done = ctypes.c_ulong(threading.get_ident()), threading.Event()

    def watch() -> None:
        while not done.wait(period):
            if overdue():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(watched, ctypes.py_object(Overdue))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
