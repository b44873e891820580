"""The bot protocol: a program in any language, as an agent."""

import copy
import json
import os
import threading
import time
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from crib_agents.program import Program, split_command
from crib_env.agent import Agent, sample
from crib_env.answers import sound
from crib_env.cards import ACTIONS, cards_in, discard_action
from crib_env.engine.arrays import discarding
from crib_env.engine.bits import cards_of_rank, lowest, rank_of
from crib_env.engine.hidden import ME
from crib_env.engine.jit import Array
from crib_env.errors import AgentFailure, BadCard
from crib_env.notation import parse_card, parse_cards
from crib_env.rules import Rules
from crib_env.user_code import CURRENT_CALL, DEFAULT_TIMEOUT
from crib_env.view import views_as_json

MAX_REQUEST = 2048  # views
_SAFETY = 20  # a request is sized to take this many times less than the time limit


class ProgramAgent(Agent):
    """Starts its program when first asked to move, and again in each copy or child process."""

    may_hang = False  # it keeps its own time

    def __init__(self, command: str, rules: Rules) -> None:
        super().__init__(rules)
        self.command, self.folder = split_command(command), str(Path.cwd())
        self.timeout, self.fingerprint = DEFAULT_TIMEOUT, f"exec:{command}"
        self.states_probabilities = False  # until it is seen to
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if not key.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._program: Program | None = None
        self._one_at_a_time = threading.Lock()
        self._request_sizes = {True: 1, False: 1}  # by whether there are discards, which are slower

    def separate(self) -> Agent:
        return copy.copy(self)

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        answers = self._answers(views, "moves")
        if all(isinstance(answer, int) for answer in answers):
            return np.array(answers, np.int64)
        return sample(sound(views, _table(answers)), rng)

    def view_probabilities(self, views: Array) -> Array:
        return _table(self._answers(views, "probabilities"))

    def _answers(self, views: Array, wanted: str) -> list[Any]:
        """For each view, an action or the probabilities of some."""
        answers: list[Any] = []
        timeout, kind = CURRENT_CALL.limit or self.timeout, bool(discarding(views).any())
        with self._one_at_a_time:
            sizes = self._request_sizes
            try:
                while len(part := views[len(answers) : len(answers) + sizes[kind]]):
                    began = time.perf_counter()
                    given = self._ask(part, wanted, timeout)
                    for hand, answer in zip(part["hand"][:, ME].tolist(), given, strict=True):
                        answers.append(_read(cards_in(hand), answer, self.rules, len(answers)))
                    # A slow program gets small requests, so that only a hung one runs out of time.
                    affordable = len(part) * timeout / _SAFETY / (time.perf_counter() - began)
                    if len(part) == sizes[kind] or affordable < len(part):
                        sizes[kind] = min(max(int(affordable), 1), 8 * sizes[kind], MAX_REQUEST)
            except BaseException as error:
                self.close()  # its next line might answer the wrong request
                if isinstance(error, AgentFailure) and error.row is None and len(part) == 1:
                    error.row = len(answers)
                raise
        return answers

    def _ask(self, views: Array, wanted: str, timeout: float) -> list[Any]:
        if self._program is None or self._program.owner != os.getpid():
            try:
                self._program = Program(self.command, self.folder)
            except (OSError, ValueError) as error:
                raise AgentFailure(f"could not be started: {error}") from None
            weakref.finalize(self, self._program.stop)
        request: dict[str, Any] = {"rules": self.rules.as_json()}
        request["views"] = views_as_json(views, self.rules)
        if wanted == "probabilities":
            request["probabilities"] = True
        line = self._program.ask(json.dumps(request).encode() + b"\n", timeout)
        try:
            answer = dict(json.loads(line))
        except ValueError, TypeError, RecursionError:
            answer = {}
        for key in wanted, "moves", "probabilities":
            if isinstance(given := answer.get(key), list):
                if len(given) != len(views):
                    raise AgentFailure(f"gave {len(given)} {key} for {len(views)} views")
                self.states_probabilities |= key == "probabilities"
                return given
        if "error" in answer:
            raise AgentFailure(f"answered with the error {answer['error']!r:.500}")
        raise AgentFailure(f'printed {line[:200]!r} in place of {{"moves": [...]}}')

    def close(self) -> None:
        if self._program:
            self._program.stop()
        self._program = None


def _read(hand: tuple[int, ...], answer: Any, rules: Rules, row: int) -> Any:
    """A move's action, or else pairs of an action and its probability."""
    try:
        if not isinstance(answer, dict):
            return _action(hand, answer, rules)
        if not all(type(chance) in (int, float) and 0 <= chance < 2 for chance in answer.values()):
            raise BadCard("probabilities are numbers from 0 to 1, and never negative.")
        return [(_action(hand, move, rules), chance) for move, chance in answer.items()]
    except BadCard as error:
        fault = f"answered {answer!r:.80}: {str(error).removesuffix('.')}"
        raise AgentFailure(fault, row) from None


def _action(hand: tuple[int, ...], move: Any, rules: Rules) -> int:
    if len(hand) > rules.kept and rules.thrown == 2:
        thrown = parse_cards(move, 2, among=hand)
        if not set(thrown) <= set(hand):
            raise BadCard("those are not both in the hand.")
        return discard_action(hand, thrown)
    card = parse_card(move, among=hand, any_suit=len(hand) <= rules.kept)
    return int(lowest(cards_of_rank(rank_of(card))) if rules.pegging_only else card)


def _table(answers: list[Any]) -> Array:
    table = np.zeros((len(answers), ACTIONS))
    for row, answer in enumerate(answers):
        for action, chance in [(answer, 1)] if isinstance(answer, int) else answer:
            table[row, action] += chance
    return table
