"""Who sits in the seats that a learner does not play, in each of many games."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from crib_env.agent import Agent
from crib_env.engine.jit import Array
from crib_env.errors import CribError
from crib_env.memory import Memory
from crib_env.observation import LastDeals

PHASES = "discard", "pegging"  # that a learner may play alone


class Lineup(NamedTuple):
    """One entry in a pool."""

    given: Any  # what the user gave for the whole pool
    memories: dict[int, Memory]  # by seat, so that no seat's state reaches another


class Pool:
    """The agents for some seats. Each game draws one lineup, which takes all those seats.

    A user gives an agent, a dict from each seat to an agent, or a list of those to draw from.
    `load` turns each into an `Agent`.
    """

    def __init__(
        self,
        given: Any,
        seats: Sequence[int],
        games: int,
        load: Callable[[Any], Agent],
        last_deals: LastDeals | None,
    ) -> None:
        self.seats, self._load, self._last_deals = seats, load, last_deals
        self.lineups: dict[int, Lineup] = {}
        # By game: it draws from so many lineups, numbered on from `_first`, and has drawn this one.
        self._first, self._choices, self.drawn = np.zeros((3, games), np.int64)
        self.assign(given, np.arange(games))

    def assign(self, given: Any, rows: Array) -> None:
        """Give some games other agents. Those let go stay open: a league may want them back."""
        entries = given if isinstance(given, list | tuple) else [given]
        if not entries:
            raise CribError("give at least one agent to draw from.")
        first = max(self.lineups, default=-1) + 1
        lineups = [Lineup(given, self._seated(entry)) for entry in entries]
        self.lineups.update(enumerate(lineups, first))
        self._first[rows], self._choices[rows], self.drawn[rows] = first, len(entries), first
        # Keep only the lineups that some game can still draw.
        starts, examples = np.unique(self._first, return_index=True)
        ranges = map(range, starts, starts + self._choices[examples], strict=True)
        self.lineups = {number: self.lineups[number] for each in ranges for number in each}

    def _seated(self, entry: Any) -> dict[int, Memory]:
        if not isinstance(entry, Mapping):
            agents = dict.fromkeys(self.seats, self._load(entry))
        elif set(entry) == set(self.seats):
            agents = {seat: self._load(entry[seat]) for seat in self.seats}
        else:
            raise CribError(f"give an agent for each of the seats {self.seats}, not {list(entry)}.")
        games = len(self.drawn)
        return {seat: Memory(agent, games, self._last_deals) for seat, agent in agents.items()}

    def given(self, row: int) -> Any:
        return self.lineups[int(self.drawn[row])].given

    def draw(self, rows: Array, rng: np.random.Generator) -> None:
        """New games begin in these rows."""
        if len(self.lineups) > 1:
            self.drawn[rows] = self._first[rows] + rng.integers(self._choices[rows])
        for _, _, memory in self.players():
            memory.forget(rows)

    def players(self) -> Iterator[tuple[int, int, Memory]]:
        """Each lineup's number, with each of its seats and the agent there."""
        for number, lineup in self.lineups.items():
            for seat, memory in lineup.memories.items():
                yield number, seat, memory

    def close(self) -> None:
        for agent in {id(memory.agent): memory.agent for *_, memory in self.players()}.values():
            agent.close()
