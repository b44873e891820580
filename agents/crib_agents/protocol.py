"""The bot protocol, from both sides: running a program as an agent, and serving an agent."""

import collections
import contextlib
import copy
import json
import os
import queue
import shlex
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from typing import IO, Any

import numpy as np

from crib_env.agent import Agent, checked_actions
from crib_env.cards import (
    action_cards,
    card_names,
    cards_in,
    discard_action,
)
from crib_env.engine.hidden import ME
from crib_env.engine.jit import Array
from crib_env.engine.play import GAME
from crib_env.errors import AgentFailure, BadCard, CribError
from crib_env.notation import parse_card, parse_cards
from crib_env.rules import Rules
from crib_env.view import View, views_as_json

DEFAULT_TIMEOUT = 60.0
MAX_LINE = 1 << 24  # bytes
FIRST_REQUEST, MAX_REQUEST = 64, 2048  # views


class _Program:
    """A child process. Threads tend its pipes, so that neither side can block the other."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        self.owner = os.getpid()
        self.answers: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.last_words: collections.deque[bytes] = collections.deque(maxlen=5)
        self.listener = threading.Thread(target=self._listen, daemon=True)
        self.listener.start()

    def _listen(self) -> None:
        assert self.process.stderr
        with self.process.stderr as stderr:
            self.last_words.extend(iter(lambda: stderr.readline(200), b""))

    def _exchange(self, request: bytes) -> None:
        assert self.process.stdin
        assert self.process.stdout
        with contextlib.suppress(OSError, ValueError):
            self.process.stdin.write(request)
            self.process.stdin.flush()
        with contextlib.suppress(ValueError):
            self.answers.put(self.process.stdout.readline(MAX_LINE))

    def ask(self, request: bytes, timeout: float) -> bytes:
        threading.Thread(target=self._exchange, args=[request], daemon=True).start()
        try:
            answer = self.answers.get(timeout=timeout)
        except queue.Empty:
            raise AgentFailure(f"gave no answer in {timeout:g} seconds") from None
        if not answer:
            self.listener.join(1)
            self.stop()
            said = b"".join(self.last_words).decode(errors="replace").strip()
            raise AgentFailure(f"exited with status {self.process.returncode}, saying {said!r}")
        return answer

    def stop(self) -> None:
        if self.owner != os.getpid() or self.process.returncode is not None:
            return
        with contextlib.suppress(ProcessLookupError):
            if sys.platform == "win32":
                self.process.kill()
            else:
                os.killpg(self.process.pid, signal.SIGKILL)  # its own children too
        self.process.wait()
        for pipe in filter(None, [self.process.stdin, self.process.stdout]):
            with contextlib.suppress(OSError):
                pipe.close()


class ProgramAgent(Agent):
    """Starts its program when first asked to move, and again in each copy or child process."""

    may_hang = False  # it keeps its own time

    def __init__(self, command: str, rules: Rules, timeout: float = DEFAULT_TIMEOUT) -> None:
        super().__init__(rules)
        try:
            self.command = shlex.split(command)
        except ValueError as error:
            raise CribError(f"cannot split the command {command!r}: {error}.") from None
        if not self.command:
            raise CribError("exec: needs a command, as in 'exec:python bot.py'.")
        self.timeout, self._request_size = timeout, FIRST_REQUEST
        self._program: _Program | None = None
        self.fingerprint = f"exec:{command}"

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_program": None}

    def separate(self) -> Agent:
        return copy.copy(self)

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        actions: list[int] = []
        try:
            while len(part := views[len(actions) : len(actions) + self._request_size]):
                began = time.perf_counter()
                for hand, move in zip(part["hand"][:, ME].tolist(), self._ask(part), strict=True):
                    actions.append(_action(cards_in(hand), move, len(actions)))
                # A slow program gets smaller requests, so that only a hung one runs out of time.
                affordable = len(part) * self.timeout / 20 / (time.perf_counter() - began)
                if (
                    len(part) == self._request_size
                    or time.perf_counter() - began > self.timeout / 20
                ):
                    self._request_size = min(max(int(affordable), 1), MAX_REQUEST)
        except BaseException:
            self.close()  # its next line might answer the wrong request
            raise
        return np.array(actions, np.int64)

    def _ask(self, views: Array) -> list[Any]:
        if self._program is None or self._program.owner != os.getpid():
            try:
                self._program = _Program(self.command)
            except (OSError, ValueError) as error:
                raise AgentFailure(f"could not be started: {error}") from None
            weakref.finalize(self, self._program.stop)
        rules = {"name": self.rules.name, "target": self.rules.target}
        request = json.dumps({"rules": rules, "views": views_as_json(views, self.rules)})
        answer = self._program.ask(request.encode() + b"\n", self.timeout)
        try:
            moves = json.loads(answer)["moves"]
        except (ValueError, TypeError, KeyError, RecursionError):
            moves = None
        if not isinstance(moves, list):
            raise AgentFailure(f'printed {answer[:200]!r} in place of {{"moves": [...]}}')
        if len(moves) != len(views):
            raise AgentFailure(f"gave {len(moves)} moves for {len(views)} views")
        return moves

    def close(self) -> None:
        if self._program:
            self._program.stop()
        self._program = None


def _action(hand: tuple[int, ...], move: Any, row: int) -> int:
    try:
        if len(hand) < 6:
            return parse_card(move, among=hand)
        thrown = parse_cards(move, 2, among=hand)
        if not set(thrown) <= set(hand):
            raise BadCard("those are not both in the hand.")
        return discard_action(hand, thrown)
    except BadCard as error:
        raise AgentFailure(f"answered {move!r:.80}: {str(error).removesuffix('.')}", row) from None


def serve(
    agent_for: Callable[[Rules], Agent],
    requests: IO[bytes],
    answers: IO[str],
    rng: np.random.Generator,
) -> None:
    """Answer requests until they end. `agent_for` seats the agent under each request's rules."""
    for number, line in enumerate(iter(lambda: requests.readline(MAX_LINE + 1), b""), 1):
        if len(line) > MAX_LINE:
            raise CribError(f"request {number} is over the limit of {MAX_LINE >> 20} MB.")
        if not line.strip():
            continue
        try:
            request = json.loads(line)
            named = request.get("rules", {})
            rules = Rules(**{key: named[key] for key in ("name", "target") if key in named})
            views = [View.from_json(view, rules) for view in request["views"]]
        except KeyError as error:
            raise CribError(f"request {number} lacks the key {error}.") from None
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise CribError(f"request {number} is not valid: {error}") from None
        records = np.frombuffer(bytearray().join(view.key for view in views), GAME)
        actions = checked_actions(agent_for(rules), records, rng).tolist()
        moves = [card_names(action_cards(v.hand, a)) for v, a in zip(views, actions, strict=True)]
        print(json.dumps({"moves": moves}), file=answers, flush=True)
