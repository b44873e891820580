"""Records as arrays, for imitation and offline learning."""

import itertools
import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crib_env.cards import FIRST_DISCARD
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import GAME, NOBODY, is_discarding
from crib_env.envs.options import Options, env_step
from crib_env.errors import whole_number
from crib_env.game import FORFEIT, Game
from crib_env.records import read_records


class Transitions(NamedTuple):
    """A row for each move of some whole games, in order."""

    observation: Array  # the mover's, before the move
    action: Array  # -1 for a forfeit
    reward: Array  # all that the mover got from this move until its next, as `last()` gives it
    action_mask: Array
    seat: Array
    rewards: Array  # (N, 2): what this move alone brought each seat, as `BatchEnv` gives it
    terminated: Array  # the move ended its game
    line: Array  # of the file, which tells the games apart


@kernel
def _unroll(
    games: Array,
    actions: Array,
    reward: int,
    books: Array,
    deals: Array,
    into: tuple[Array, Array, Array, Array],
) -> None:
    states, own, rewards, terminated = into
    game, latest = games[0], np.full(2, -1)
    for i in range(len(actions)):
        states[i] = game
        latest[game.turn], action = i, actions[i]
        if action == FORFEIT:  # any illegal move will do
            action = 0 if is_discarding(game) else FIRST_DISCARD
        rewards[i, 0], rewards[i, 1], _ = env_step(game, action, reward, True, books[0], deals)
        terminated[i] = game.turn == NOBODY
        for seat in range(2):
            if latest[seat] >= 0:
                own[latest[seat]] += rewards[i, seat]


def _transitions(game: Game, line: int, options: Options) -> Transitions:
    actions = np.array(game.history, np.int64)
    moves = len(actions)
    states, terminated = np.empty(moves, GAME), np.empty(moves, bool)
    own, rewards = np.zeros(moves, np.float32), np.empty((moves, 2), np.float32)
    into = states, own, rewards, terminated
    _unroll(game.rewound().records, actions, options.reward, options.books, game.fixed_deals, into)
    observations, masks = options.observer.observe(states)
    seats = states["turn"].astype(np.int64)
    return Transitions(
        observations, actions, own, masks, seats, rewards, terminated, np.full(moves, line)
    )


def read_transitions(
    path: str | os.PathLike[str],
    games: int = 256,
    *,
    reward: str = "points",
    features: bool = False,
) -> Iterator[Transitions]:
    """A record file's moves, so many `games` at a time. The options are the environments'."""
    games, records = whole_number("games", games, 1, 100_000), read_records(path)
    while parts := [
        _transitions(game, line, Options(game.rules, reward, features=features))
        for game, _, line in itertools.islice(records, games)
    ]:
        yield Transitions(*map(np.concatenate, zip(*parts, strict=True)))
