"""Generalised advantage estimation for seats that take turns."""

from typing import Any, NamedTuple

import numpy as np

from crib_env.engine.jit import Array, kernel
from crib_env.errors import CribError

NO_DECISION = -1  # in `seats`, a move that is passed over


class Advantages(NamedTuple):
    """Each is (T, N), like the values."""

    advantages: Array
    returns: Array  # the critic's targets: values plus advantages
    known: Array  # False for a move that was passed over, or whose outcome the rollout cut off


@kernel
def _estimate(
    moves: tuple[Array, Array, Array, Array],
    lambdas: Array,
    gamma: float,
    last_values: Array,
    advantages: Array,
    known: Array,
) -> None:
    rewards, values, seats, terminated = moves
    steps, games, players = rewards.shape
    # Going backwards, for each game and seat: the rewards until its next decision, and the
    # λ-return from there, which is NaN while that decision lies beyond the rollout.
    gathered, later = np.zeros((games, players)), last_values.copy()
    for step in range(steps - 1, -1, -1):
        for game in range(games):
            for seat in range(players):
                if terminated[step, game]:
                    gathered[game, seat] = later[game, seat] = 0
                gathered[game, seat] += rewards[step, game, seat]
            seat, value = seats[step, game], values[step, game]
            if seat == NO_DECISION:
                continue
            known[step, game] = not np.isnan(later[game, seat])
            if known[step, game]:
                advantages[step, game] = gathered[game, seat] + gamma * later[game, seat] - value
            gathered[game, seat] = 0
            later[game, seat] = value + lambdas[step, game] * advantages[step, game]


def advantages(
    rewards: Any,
    values: Any,
    seats: Any,
    terminated: Any,
    last_values: Any = None,
    *,
    gamma: float = 1.0,
    gae_lambda: Any = 0.95,
) -> Advantages:
    """GAE for each seat, from T steps of a `BatchEnv` of N games.

    A seat's reward for a move is all that it gets until its own next move or the game's end,
    whoever's turn brings it. `gamma` and `gae_lambda` apply once between two moves of a seat.

    Args:
        rewards: (T, N, players), the `rewards` of the step that each move led to.
        values: (T, N), the critic's value for the mover, before each move.
        seats: (T, N), who made each move: the `seat` of the step before it. Give -1 for a move
            that is no decision, such as a forced one. Its rewards go to earlier decisions.
        terminated: (T, N), the `terminated` of the step that each move led to.
        last_values: (N, players), each seat's value after the last move. Without them, a seat's
            last move in an unfinished game is not `known`, and earlier ones end on its value.
        gamma: The discount.
        gae_lambda: One number, or (T, N): how much of each move's advantage passes back to
            that seat's move before.
    """
    rewards, values = (np.ascontiguousarray(each, np.float32) for each in (rewards, values))
    seats, terminated = np.asarray(seats), np.ascontiguousarray(terminated, bool)
    if rewards.ndim != 3:
        raise CribError(f"rewards must be (steps, games, players), not {rewards.shape}.")
    moves, players = rewards.shape[:2], rewards.shape[2]
    lambdas = np.full(moves, gae_lambda) if np.ndim(gae_lambda) == 0 else np.asarray(gae_lambda)
    last = np.full(rewards.shape[1:], np.nan) if last_values is None else np.asarray(last_values)
    for name, array, shape in [
        ("values", values, moves),
        ("seats", seats, moves),
        ("terminated", terminated, moves),
        ("gae_lambda", lambdas, moves),
        ("last_values", last, rewards.shape[1:]),
    ]:
        if array.shape != shape:
            raise CribError(f"{name} must have the shape {shape}, not {array.shape}.")
    if seats.dtype.kind not in "iu" or ((seats < NO_DECISION) | (seats >= players)).any():
        raise CribError(f"seats must be whole numbers from {NO_DECISION} to {players - 1}.")
    if not (0 <= gamma <= 1 and ((lambdas >= 0) & (lambdas <= 1)).all()):
        raise CribError("gamma and gae_lambda must be from 0 to 1.")

    found, known = np.zeros(moves, np.float32), np.zeros(moves, bool)
    arrays = rewards, values, np.ascontiguousarray(seats, np.int64), terminated
    lambdas, last = (np.ascontiguousarray(each, np.float64) for each in (lambdas, last))
    _estimate(arrays, lambdas, float(gamma), last, found, known)
    return Advantages(found, values + found, known)
