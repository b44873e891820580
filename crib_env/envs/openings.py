"""How each game of a one-seat batch begins, where each may have its own seed and options."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crib_env.engine.dealing import first_deal, stack_deck
from crib_env.engine.jit import Array, kernel
from crib_env.envs.options import Options, next_seed
from crib_env.errors import CribError
from crib_env.opening import Opening

type ResetOptions = Mapping[str, Any] | Sequence[Mapping[str, Any] | None] | None


@kernel
def next_seeds(games: Array, rows: Array) -> Array:
    seeds = np.empty(len(rows), np.int64)
    for i, row in enumerate(rows):
        seeds[i] = next_seed(games[row].seed)
    return seeds


@kernel
def _start(games: Array, rows: Array, seeds: Array, dealers: Array, needs: Array) -> None:
    for i, row in enumerate(rows):
        for side in range(needs.shape[1]):
            games[row].need[side] = needs[row, side]
        first_deal(games[row], seeds[i], dealers[row])


@kernel
def deals_of(deals: Array, row: int) -> Array:
    """One game's part of `Openings.deals`."""
    own: Array = deals[min(row, len(deals) - 1)]
    return own


@kernel
def _stack(games: Array, rows: Array, stacked: int, deals: Array) -> None:
    for row in rows:
        games[row].stacked = stacked
        stack_deck(games[row], deals_of(deals, row))


def one_each(what: str, values: Sequence[Any] | Array, games: int) -> None:
    if len(values) != games:
        raise CribError(f"give {what} for each of the {games:,} games, not {len(values):,}.")


class Openings:
    """A game's `dealer` and `scores` hold until its next reset, and its `deals` for one game."""

    def __init__(self, games: int, options: Options) -> None:
        self._opening = options.opening
        self._dealers = np.zeros(games, np.int64)
        self._needs = np.zeros((games, options.rules.sides), np.int64)
        # (games, deals, cards), with a first axis of one for as long as all the games share them
        self.deals = self._opening(None).deals[None]

    def reset(self, games: Array, rows: Array, seeds: Array, options: ResetOptions) -> None:
        """Begin new games in some rows, with the same options or a list of all the games'."""
        groups = self._read(options, rows)
        for own, opening in groups:
            self._dealers[own], self._needs[own] = opening.dealer, opening.needs
        self.restart(games, rows, seeds)
        for own, opening in groups:
            if len(opening.deals):
                self._keep(own, opening.deals)
                _stack(games, own, len(opening.deals), self.deals)

    def restart(self, games: Array, rows: Array, seeds: Array) -> None:
        _start(games, rows, seeds, self._dealers, self._needs)

    def _read(self, options: ResetOptions, rows: Array) -> list[tuple[Array, Opening]]:
        if not isinstance(options, Sequence) or isinstance(options, str):
            return [(rows, self._opening(options))]
        one_each("options", options, len(self._dealers))
        sharing = defaultdict(list)
        for row in rows.tolist():
            sharing[id(options[row] or None)].append(row)
        return [(np.array(own), self._opening(options[own[0]])) for own in sharing.values()]

    def _keep(self, rows: Array, deals: Array) -> None:
        games, (_, room, cards) = len(self._dealers), self.deals.shape
        if len(rows) == games:
            self.deals = deals[None]
            return
        if len(self.deals) < games or room < len(deals):
            grown = np.zeros((games, max(room, len(deals)), cards), np.int64)
            grown[:, :room], self.deals = self.deals, grown
        self.deals[rows, : len(deals)] = deals
