"""An agent at many tables at once, with what it remembers of each game."""

import copy
from typing import Self

import numpy as np

from crib_env.agent import Agent
from crib_env.asking import ask_actions, ask_probabilities, blaming
from crib_env.engine.jit import Array
from crib_env.errors import AgentFailure
from crib_env.observation import LastDeals
from crib_env.user_code import State, state_of, store_state


class Memory:
    """Keeps an agent's state for one seat in each of `games` games, and asks it for moves.

    `rows` say which game each view is from. For an agent without memory, this costs nothing.
    """

    def __init__(self, agent: Agent, games: int, last_deals: LastDeals | None = None) -> None:
        """An agent that joins games under way takes the `last_deals` that has followed them."""
        self.agent = agent
        self.state = self._fresh(games)
        self._last_deals: LastDeals | None = None
        if agent.last_deal:
            self._last_deals = last_deals or LastDeals(games, agent.rules)
        self._games: Array | None = None

    def _fresh(self, games: int) -> State:
        try:
            return state_of(self.agent.initial_state(games), np.arange(games))
        except Exception as error:
            fault = f"has no state with a first axis of {games} games: {error!r}"
            raise AgentFailure(f"{self.agent.name} {fault}.", explained=True) from error

    def note(self, games: Array) -> None:
        """Call this with all the games before each move by any seat, to follow their deals."""
        if self._last_deals:
            self._games = games
            self._last_deals.note(games)

    def _asked_about(self, rows: Array) -> Agent:
        if self._last_deals is None or self._games is None:
            return self.agent.shown(None)
        return self.agent.shown(self._last_deals.observe(self._games, rows))

    def actions(self, views: Array, rows: Array, rng: np.random.Generator) -> Array:
        """The agent's moves, proved legal. It remembers having seen the views."""
        actions, new = ask_actions(self._asked_about(rows), views, state_of(self.state, rows), rng)
        self._store(views, rows, new)
        return actions

    def probabilities(self, views: Array, rows: Array) -> Array:
        """(N, 67), proved sound. It remembers having seen the views."""
        chances, new = ask_probabilities(self._asked_about(rows), views, state_of(self.state, rows))
        self._store(views, rows, new)
        return chances

    def _store(self, views: Array, rows: Array, new: State) -> None:
        if self.state is not None and len(rows):
            blaming(self.agent, views, lambda: store_state(self.state, rows, new))

    def forget(self, rows: Array) -> None:
        """New games begin in these rows."""
        if self.state is not None and len(rows):
            store_state(self.state, rows, self._fresh(len(rows)))


class DealMemory(Memory):
    """For single deals, as a search or a trainer plays them. Each counts as its game's first."""

    def _asked_about(self, rows: Array) -> Agent:
        size = self._last_deals.size if self._last_deals else 0
        return self.agent.shown(np.zeros((len(rows), size), np.int8))

    def branch(self, rows: Array) -> Self:
        """A memory whose games are copies of these, which may repeat."""
        twin = copy.copy(self)
        twin.state = state_of(self.state, rows)
        return twin
