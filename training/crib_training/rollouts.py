"""Self-play on a `BatchEnv`, gathered as decisions. Forced moves never reach the player."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from crib_agents.neural.inputs.mmd import NO_OPTION, forced_actions
from crib_env import BatchEnv
from crib_env.engine.arrays import joined, take
from crib_env.engine.jit import Array
from crib_training.gae import NO_DECISION, Advantages, advantages


class Rollout(NamedTuple):
    """T moves in each of N games, of which D were decisions."""

    games: Array  # (D,): the records before each decision, with every card
    actions: Array  # (D,)
    notes: list[Array]  # (D, ...) each: whatever else the player gave
    seats: Array  # (T, N): who decided, or NO_DECISION
    rewards: Array  # (T, N, players)
    terminated: Array  # (T, N)

    def advantages(self, values: Array, gamma: float, gae_lambda: Any) -> Advantages:
        """As the function, but with the values, any array of lambdas and the results all (D,)."""
        decided = self.seats != NO_DECISION
        by_move, lambdas = np.zeros((2, *decided.shape), np.float32)
        by_move[decided], lambdas[decided] = values, gae_lambda
        found = advantages(
            self.rewards, by_move, self.seats, self.terminated, gamma=gamma, gae_lambda=lambdas
        )
        return Advantages(*(array[decided] for array in found))


def roll_out(
    env: BatchEnv,
    moves: int,
    choose: Callable[[Array], tuple[Array, ...]],
    settled: Callable[[Array], Array] = forced_actions,
) -> Rollout:
    """`choose` takes game records, and gives an action for each and any notes, a row for each.

    The records hold every card, for a critic. A policy must read only `views_of` them.
    `settled` gives the moves that are not the player's to choose, and NO_OPTION for the rest.
    """
    seats, seen, decisions, outcomes = np.full((moves, env.num_envs), NO_DECISION), [], [], []
    for move in range(moves):
        actions = settled(env.records)
        rows = np.flatnonzero(actions == NO_OPTION)
        games = take(env.records, rows)
        chosen, *notes = choose(games)
        actions[rows], seats[move, rows] = chosen, games["turn"]
        step = env.step(actions)
        seen.append(games)
        decisions.append((chosen, *notes))
        outcomes.append((step.rewards, step.terminated))
    chosen, *notes = map(np.concatenate, zip(*decisions, strict=True))
    return Rollout(joined(seen), chosen, notes, seats, *map(np.stack, zip(*outcomes, strict=True)))
