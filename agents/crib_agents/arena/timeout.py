"""A time limit for agents written in Python, which could otherwise hang a match for ever."""

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Iterator
from types import FrameType

from crib_env.user_code import CURRENT_CALL, Overdue


@contextlib.contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Stop any one call of a user's code that takes longer.

    It needs a timer signal, so it has no effect on Windows or outside the main thread.
    """

    def check(number: int, frame: FrameType | None) -> None:
        if CURRENT_CALL.began is not None and time.monotonic() - CURRENT_CALL.began > seconds:
            raise Overdue(f"gave no answer in {seconds:g} seconds")

    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGALRM, check)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds / 4, seconds / 4)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
