"""The engine over arrays of games. Like all kernels, these trust their arguments."""

import numpy as np

from crib_env.engine.bits import derive
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import GAME, NOBODY, act, stack_deck, start, step


@kernel
def derive_all(key: int, counters: Array) -> Array:
    seeds = np.empty(len(counters), np.int64)
    for i in range(len(counters)):
        seeds[i] = derive(key, counters[i])
    return seeds


@kernel
def _start_all(games: Array, seeds: Array, dealers: Array, needs: Array) -> None:
    for row in range(len(games)):
        start(games[row], seeds[row], dealers[row], needs[row, 0], needs[row, 1])


def new_games(seeds: Array, dealers: Array, needs: Array) -> Array:
    """One game for each seed, with its first dealer and the points that each seat needs."""
    games = np.zeros(len(seeds), GAME)
    _start_all(games, seeds, dealers, needs)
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
    """The rows in which a seat is to move; by default, either seat."""
    turns = games["turn"]
    rows: Array = (turns != NOBODY if seat == NOBODY else turns == seat).nonzero()[0]
    return rows


@kernel
def stack_all(games: Array, deals: Array) -> None:
    for row in range(len(games)):
        games[row].stacked = len(deals)
        stack_deck(games[row], deals)


def copied(games: Array) -> Array:
    """`games.copy()`, as bytes, which is several times faster."""
    return np.frombuffer(bytearray(games.tobytes()), GAME)
