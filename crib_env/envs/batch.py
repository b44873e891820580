"""Both seats of many games at once."""

import functools
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from crib_env.agent import first_illegal
from crib_env.engine.bits import derive
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import GAME, NOBODY, random_action, start
from crib_env.envs.options import MAX_GAMES, Options, as_actions, env_step, next_seed, slot_seeds
from crib_env.errors import CribError, whole_number
from crib_env.opening import Opening, agent_rng, as_seed

_LEAST_SHARE = 1024  # games that repay the cost of waking a thread


class Step(NamedTuple):
    observation: Array  # (N, size), for the seat to move
    action_mask: Array  # (N, 67)
    seat: Array  # (N,): who is to move
    rewards: Array  # (N, 2), by seat, for the move just made
    terminated: Array  # (N,): that move ended a game, so the rest shows a new one
    illegal_move: Array  # (N,): that move was illegal, and forfeited


@kernel
def _step_all(
    games: Array,
    actions: Array,
    outcome: tuple[Array, Array, Array, Array],
    setup: tuple[int, bool, int, int, int],
    books: Array,
    deals: Array,
) -> None:
    seats, rewards, terminated, illegal = outcome
    reward, whole_game, dealer, need_0, need_1 = setup
    for row in range(len(games)):
        game = games[row]
        paid = env_step(game, actions[row], reward, whole_game, books[0], deals)
        rewards[row, 0], rewards[row, 1], illegal[row] = paid
        terminated[row] = game.turn == NOBODY
        if game.turn == NOBODY:
            start(game, next_seed(game.seed), dealer, need_0, need_1)
        seats[row] = game.turn


@kernel
def _sample_all(games: Array, key: int, first: int, actions: Array) -> None:
    for row in range(len(games)):
        actions[row] = random_action(games[row], derive(key, first + row))


@functools.cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(threads)


class BatchEnv:
    """Finished games restart at once. Every step returns fresh arrays."""

    def __init__(self, num_envs: int, threads: int = 1, **options: Any) -> None:
        """For the options, see `stepping.Options`."""
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_GAMES)
        self.options = Options(**options)
        shares = min(whole_number("threads", threads, 1, 1024), max(num_envs // _LEAST_SHARE, 1))
        edges = [self.num_envs * share // shares for share in range(shares + 1)]
        self._parts = list(map(slice, edges, edges[1:]))
        self._games = np.zeros(0, GAME)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """`dealer` and `scores` in the options hold for restarts too; `deals` only at first."""
        self._opening = Opening.from_options(self.options.rules, options)
        if seed is None and len(self._games):
            seed = next_seed(self._games["seed"][0])
        seed = as_seed(seed)
        self._games = self._opening.start(slot_seeds(seed, self.num_envs))
        self._key = int(agent_rng(seed).integers(2**63))
        flags = np.zeros((2, self.num_envs), bool)
        seats, rewards = (
            self._games["turn"].astype(np.int64),
            np.zeros((self.num_envs, 2), np.float32),
        )
        return Step(*self.options.observer.observe(self._games), seats, rewards, *flags)

    def step(self, actions: Any) -> Step:
        games, options, size = self._started(), self.options, self.num_envs
        actions = as_actions(actions, size)
        if options.objects and (row := first_illegal(games, actions)) >= 0:
            options.object_to(games[row], int(actions[row]), f"in game {row}, ")
        observations, masks = options.observer.empty(size)
        seats, rewards = np.empty(size, np.int64), np.empty((size, 2), np.float32)
        terminated, illegal = np.empty(size, bool), np.empty(size, bool)
        dealer, needs, deals = self._opening
        setup = options.reward, options.whole_game, dealer, *needs

        def step_part(part: slice) -> None:
            outcome = seats[part], rewards[part], terminated[part], illegal[part]
            _step_all(games[part], actions[part], outcome, setup, options.books, deals)
            options.observer.write(games[part], NOBODY, observations[part], masks[part])

        self._share_out(step_part)
        return Step(observations, masks, seats, rewards, terminated, illegal)

    def sample_actions(self) -> Array:
        """A random legal action for each game."""
        games, actions = self._started(), np.empty(self.num_envs, np.int64)
        self._key = key = next_seed(self._key)
        self._share_out(lambda part: _sample_all(games[part], key, part.start, actions[part]))
        return actions

    @property
    def scores(self) -> Array:
        """(N, 2), in the games now being played."""
        scores: Array = self.options.rules.target - self._started()["need"].astype(np.int64)
        return scores

    def _started(self) -> Array:
        if not len(self._games):
            raise CribError("call reset() first.")
        return self._games

    def _share_out(self, job: Callable[[slice], None]) -> None:
        own, *rest = self._parts
        others = [_pool(os.getpid(), len(rest)).submit(job, part) for part in rest]
        job(own)
        for other in others:
            other.result()
