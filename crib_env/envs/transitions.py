"""Records as arrays, for imitation and offline learning."""

import functools
import itertools
import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from crib_env.engine.jit import Array, kernel
from crib_env.engine.table import NOBODY, seats
from crib_env.envs.options import Options
from crib_env.envs.rewards import step_and_pay
from crib_env.errors import BadFile, whole_number
from crib_env.game import Game
from crib_env.observation.last_deal import shown_before
from crib_env.records import read_records


class Transitions(NamedTuple):
    """A row for each move of some whole games, in order."""

    observation: Array  # the mover's, before the move
    action: Array  # -1 for a forfeit
    reward: Array  # all that the mover got from this move until its next, as `last()` gives it
    action_mask: Array
    seat: Array
    rewards: Array  # (N, players): what this move alone brought each seat, as `BatchEnv` gives it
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
    game, latest = games[0], np.full(seats(games[0]), -1)
    for i in range(len(actions)):
        states[i] = game
        latest[game.turn] = i
        step_and_pay(game, actions[i], reward, True, books[0], deals, rewards[i])  # -1 forfeits
        terminated[i] = game.turn == NOBODY
        for seat in range(seats(game)):
            if latest[seat] >= 0:
                own[latest[seat]] += rewards[i, seat]


def _transitions(game: Game, line: int, options: Options) -> Transitions:
    actions, first = np.array(game.history, np.int64), game.rewound().records
    moves = len(actions)
    states, terminated = np.empty(moves, first.dtype), np.empty(moves, bool)
    own, rewards = np.zeros(moves, np.float32), np.empty((moves, game.rules.players), np.float32)
    into = states, own, rewards, terminated
    _unroll(first, actions, options.reward, options.books, game.fixed_deals, into)
    last = shown_before(states, game.rules) if options.observer.last_deal else None
    observations, masks = options.observer.observe(states, last=last)
    movers = states["turn"].astype(np.int64)
    return Transitions(
        observations, actions, own, masks, movers, rewards, terminated, np.full(moves, line)
    )


def read_transitions(
    path: str | os.PathLike[str],
    games: int = 256,
    *,
    reward: str = "points",
    features: bool = False,
    last_deal: bool = False,
) -> Iterator[Transitions]:
    """A record file's moves, so many `games` at a time. The options are the environments'."""
    games, records = whole_number("games", games, 1, 100_000), read_records(path)
    options = functools.partial(Options, reward=reward, features=features, last_deal=last_deal)
    options_under = functools.cache(options)
    for batch in itertools.batched(records, games, strict=False):
        for game, _, line in batch:
            if game.rules.players != batch[0].game.rules.players:
                raise BadFile(f"{path}, line {line}: one array cannot hold two sizes of table.")
        parts = [_transitions(game, line, options_under(game.rules)) for game, _, line in batch]
        yield Transitions(*map(np.concatenate, zip(*parts, strict=True)))
