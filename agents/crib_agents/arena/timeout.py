"""A time limit for agents written in Python, which could otherwise hang a match for ever."""

import signal
import sys
import threading
import time
from types import FrameType

import numpy as np

from crib_env.agent import Agent
from crib_env.engine.jit import Array
from crib_env.errors import AgentFailure


class _Overdue(BaseException):
    """Not an Exception, so that an agent's own `except` does not swallow it."""


class Watched(Agent):
    """It needs a timer signal, so it has no effect on Windows or outside the main thread."""

    def __init__(self, agent: Agent, timeout: float) -> None:
        super().__init__(agent.rules)
        self.agent, self.name, self.timeout = agent, agent.name, timeout

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        in_main_thread = threading.current_thread() is threading.main_thread()
        if sys.platform == "win32" or not in_main_thread or not self.agent.may_hang:
            return self.agent.choose(views, rng)
        self.agent.busy_with = time.monotonic(), None
        handler = signal.signal(signal.SIGALRM, self._check)
        timer = signal.setitimer(signal.ITIMER_REAL, self.timeout / 4, self.timeout / 4)
        try:
            return self.agent.choose(views, rng)
        except _Overdue:
            raise AgentFailure(
                f"gave no answer in {self.timeout:g} seconds", self.agent.busy_with[1]
            ) from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler)

    def _check(self, number: int, frame: FrameType | None) -> None:
        if time.monotonic() - self.agent.busy_with[0] > self.timeout:
            raise _Overdue
