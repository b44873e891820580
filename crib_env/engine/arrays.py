"""The engine over arrays of games. Like all kernels, these trust their arguments."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crib_env.engine.bits import derive
from crib_env.engine.dealing import first_deal, stack_deck
from crib_env.engine.jit import Array, each_row, kernel
from crib_env.engine.play import act, is_legal, step
from crib_env.engine.table import NOBODY, blank_games, is_discarding, winner_of
from crib_env.rules import RulesLike, as_rules


@kernel
def derive_all(key: int, counters: Array) -> Array:
    seeds = np.empty(len(counters), np.int64)
    for i in range(len(counters)):
        seeds[i] = derive(key, counters[i])
    return seeds


@kernel
def start_all(games: Array, seeds: Array, dealers: Array) -> None:
    for row in each_row(len(games)):
        first_deal(games[row], seeds[row], dealers[row])


def new_games(seeds: Array, dealers: Array, needs: Any, rules: RulesLike = "standard") -> Array:
    """One game for each seed, with its first dealer and the points, (N, sides), that it needs."""
    games = blank_games(len(seeds), as_rules(rules))
    games["need"] = needs
    start_all(games, seeds, dealers)
    return games


@kernel
def act_all(games: Array, rows: Array, actions: Array, books: Array) -> None:
    for i in range(len(rows)):
        act(games[rows[i]], actions[i], books[0])


@kernel
def step_all(games: Array, rows: Array, actions: Array, books: Array) -> None:
    for i in range(len(rows)):
        step(games[rows[i]], actions[i], books[0])


@kernel
def take(games: Array, rows: Array) -> Array:
    """`games[rows]`, which NumPy does a field at a time and ten times slower."""
    taken = np.empty(len(rows), games.dtype)
    for i in range(len(rows)):
        taken[i] = games[rows[i]]
    return taken


def waiting_for(games: Array, seat: int = NOBODY) -> Array:
    """The rows in which a seat is to move; by default, any seat."""
    turns = games["turn"]
    rows: Array = (turns != NOBODY if seat == NOBODY else turns == seat).nonzero()[0]
    return rows


@kernel
def discarding(games: Array) -> Array:
    """Whether each game is at the discards."""
    flags = np.empty(len(games), np.bool_)
    for row in range(len(games)):
        flags[row] = is_discarding(games[row])
    return flags


@kernel
def winners(games: Array) -> Array:
    """The side that has won each game, or NOBODY."""
    found = np.empty(len(games), np.int64)
    for row in range(len(games)):
        found[row] = winner_of(games[row])
    return found


@kernel
def first_illegal(games: Array, actions: Array) -> int:
    """The first row whose action is not legal, or -1."""
    for row in range(len(games)):
        if not is_legal(games[row], actions[row]):
            return row
    return -1


@kernel
def stack_all(games: Array, deals: Array) -> None:
    for row in range(len(games)):
        games[row].stacked = len(deals)
        stack_deck(games[row], deals)


def copied(games: Array) -> Array:
    """`games.copy()`, as bytes, which is several times faster."""
    return np.frombuffer(bytearray(games.tobytes()), games.dtype)


def joined(arrays: Sequence[Array]) -> Array:
    """`np.concatenate`, as bytes: NumPy copies records a field at a time."""
    return np.concatenate([each.view(np.uint8) for each in arrays]).view(arrays[0].dtype)
