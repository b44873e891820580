"""An agent made of two: one for the discard, and one for the pegging."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from crib_agents.loading import AgentLike, load
from crib_env.agent import Agent
from crib_env.asking import ask_actions, ask_probabilities
from crib_env.cards import ACTIONS
from crib_env.engine.arrays import discarding, take
from crib_env.engine.jit import Array
from crib_env.errors import AgentFailure
from crib_env.rules import Rules, RulesLike
from crib_env.user_code import CURRENT_CALL, State, state_of, store_state


class Combined(Agent):
    def __init__(self, discard: Agent, pegging: Agent, name: str | None = None) -> None:
        super().__init__(pegging.rules)
        self.rules.require_full_game("an agent for each phase")
        self.parts, self.last_deal = (discard, pegging), discard.last_deal or pegging.last_deal
        self.name = name or f"{discard.name}+{pegging.name}"
        self.may_hang = discard.may_hang or pegging.may_hang
        self.states_probabilities = discard.states_probabilities and pegging.states_probabilities

    def under(self, rules: Rules) -> Agent:
        if rules == self.rules:
            return self
        discard, pegging = self.parts
        return Combined(discard.under(rules), pegging.under(rules), self.name)

    def separate(self) -> Agent:
        discard, pegging = self.parts
        return Combined(discard.separate(), pegging.separate(), self.name)

    def initial_state(self, games: int) -> State:
        states = tuple(part.initial_state(games) for part in self.parts)
        return None if all(state is None for state in states) else states

    def choose(self, views: Array, rng: np.random.Generator) -> Array:
        actions: Array = self.choose_with(views, None, rng)[0]
        return actions

    def view_probabilities(self, views: Array) -> Array:
        chances: Array = self.probabilities_with(views, None)[0]
        return chances

    def choose_with(self, views: Array, state: State, rng: np.random.Generator) -> Any:
        actions = np.empty(len(views), np.int64)
        return self._share_out(views, state, actions, functools.partial(ask_actions, rng=rng))

    def probabilities_with(self, views: Array, state: State) -> Any:
        return self._share_out(views, state, np.empty((len(views), ACTIONS)), ask_probabilities)

    def _share_out(self, views: Array, states: State, out: Array, ask: Callable[..., Any]) -> Any:
        phases = discarding(views), ~discarding(views)
        for part, phase, state in zip(self.parts, phases, states or (None, None), strict=True):
            rows = phase.nonzero()[0]
            asked = part.shown(None if self.last is None else self.last[rows])
            try:
                out[rows], new_state = ask(asked, take(views, rows), state_of(state, rows))
            except AgentFailure as error:
                error.row = int(rows[error.row or 0])
                raise
            finally:
                CURRENT_CALL.begin_again()  # each part is timed for itself
            store_state(state, rows, new_state)
        return out, states

    def close(self) -> None:
        for part in self.parts:
            part.close()


def combine(*, discard: AgentLike, pegging: AgentLike, rules: RulesLike | None = None) -> Agent:
    """An agent that discards like one agent and pegs like another."""
    pegger = load(pegging, rules)
    return Combined(load(discard, pegger.rules), pegger)
