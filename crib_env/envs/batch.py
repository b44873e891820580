"""Every seat of many games at once."""

import functools
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import gymnasium
import numpy as np

from crib_env.engine.arrays import first_illegal
from crib_env.engine.bits import derive
from crib_env.engine.dealing import start
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import random_action
from crib_env.engine.table import NOBODY, winner_of
from crib_env.envs import spaces
from crib_env.envs.options import MAX_GAMES, Options, as_actions, next_seed, slot_seeds
from crib_env.envs.rewards import step_and_pay
from crib_env.errors import CribError, true_or_false, whole_number
from crib_env.observation import states_of
from crib_env.opening import agent_rng, as_seed
from crib_env.rules import RulesLike

_LEAST_SHARE = 1024  # games that repay the cost of waking a thread


class Step(NamedTuple):
    """What a `BatchEnv` gives, with a row for each game."""

    observation: Array  # (N, size), for the seat to move
    action_mask: Array  # (N, 67)
    seat: Array  # (N,): who is to move
    rewards: Array  # (N, players), by seat, for the move just made
    terminated: Array  # (N,): that move ended a game, so the rest shows a new one
    illegal_move: Array  # (N,): that move was illegal, and forfeited


@kernel
def _step_all(
    games: Array,
    actions: Array,
    outcome: tuple[Array, Array, Array, Array, Array],
    setup: tuple[int, bool, int, tuple[int, ...]],
    books: Array,
    deals: Array,
) -> None:
    movers, rewards, terminated, illegal, winners = outcome
    reward, whole_game, dealer, needs = setup
    for row in range(len(games)):
        game, paid = games[row], rewards[row]
        illegal[row] = step_and_pay(game, actions[row], reward, whole_game, books[0], deals, paid)
        terminated[row], winners[row] = game.turn == NOBODY, NOBODY
        if game.turn == NOBODY:
            winners[row] = winner_of(game)
            start(game, next_seed(game.seed), dealer, *needs)
        movers[row] = game.turn


@kernel
def _sample_all(games: Array, key: int, first: int, actions: Array) -> None:
    for row in range(len(games)):
        actions[row] = random_action(games[row], derive(key, first + row))


@functools.cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(threads)


class BatchEnv:
    """Many games, stepped together. Finished games restart at once. Every step gives fresh arrays.

    Args:
        num_envs: How many games.
        threads: The most threads that share them. Each takes at least 1,024 games.
        rules: A `Rules`, or the name of one.
        players: 2, 3 or 4, if the rules do not say.
        reward: "points", "margin", "win" or "game_points", as for `env`.
        episode: "game" or "deal".
        features: Whether to append what a player would work out.
        last_deal: Whether to append what the last deal showed.
        on_illegal: "forfeit" or "raise".

    Attributes:
        winners: (N,): the side that won each game that the last step ended, and otherwise -1.
    """

    def __init__(
        self,
        num_envs: int,
        threads: int = 1,
        *,
        rules: RulesLike = "standard",
        players: int | None = None,
        reward: str = "points",
        episode: str = "game",
        features: bool = False,
        last_deal: bool = False,
        on_illegal: str = "forfeit",
        **misspelt: Any,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_GAMES)
        self.options = Options(
            rules, reward, episode, features, on_illegal, players, last_deal, **misspelt
        )
        shares = min(whole_number("threads", threads, 1, 1024), max(num_envs // _LEAST_SHARE, 1))
        edges = [self.num_envs * share // shares for share in range(shares + 1)]
        self._parts = [slice(*ends) for ends in pairwise(edges)]
        self._games: Array | None = None
        self.winners = np.full(self.num_envs, NOBODY, np.int8)
        self._last_deals = self.options.last_deals(self.num_envs)

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> Step:
        """`dealer` and `scores` in the options hold for restarts too; `deals` only at first."""
        opening, size = self.options.opening(options), self.num_envs
        if seed is None and self._games is not None:
            seed = next_seed(self._games["seed"][0])
        seed = as_seed(seed)
        self._opening, self._games = opening, opening.start(slot_seeds(seed, size))
        self._key = int(agent_rng(seed).integers(2**63))
        self.winners = np.full(size, NOBODY, np.int8)
        last = self._last_deals.observe(self._games) if self._last_deals else None
        observations, masks = self.options.observer.observe(self._games, last=last)
        rewards = np.zeros((size, self.options.rules.players), np.float32)
        movers, flags = self._games["turn"].astype(np.int64), np.zeros((2, size), bool)
        return Step(observations, masks, movers, rewards, *flags)

    def step(self, actions: Any) -> Step:
        """One move in every game, by the seat whose turn it is."""
        games, options, size = self.records, self.options, self.num_envs
        actions = as_actions(actions, size)
        if options.objects and (row := first_illegal(games, actions)) >= 0:
            options.object_to(games[row], int(actions[row]), f"in game {row}, ")
        observations, masks = options.observer.empty(size)
        movers = np.empty(size, np.int64)
        rewards = np.empty((size, options.rules.players), np.float32)
        terminated, illegal = np.empty(size, bool), np.empty(size, bool)
        self.winners = winners = np.empty(size, np.int8)
        _, dealer, needs, deals = self._opening
        setup, last_deals = (options.reward, options.whole_game, dealer, needs), self._last_deals
        if last_deals:
            last_deals.note(games)

        def step_part(part: slice) -> None:
            outcome = movers[part], rewards[part], terminated[part], illegal[part], winners[part]
            own = games[part]
            _step_all(own, actions[part], outcome, setup, options.books, deals)
            last = last_deals.observe(games, np.arange(size)[part]) if last_deals else None
            options.observer.write(own, NOBODY, observations[part], masks[part], last)

        self._share_out(step_part)
        return Step(observations, masks, movers, rewards, terminated, illegal)

    def sample_actions(self) -> Array:
        """A random legal action for each game."""
        games, actions = self.records, np.empty(self.num_envs, np.int64)
        self._key = key = next_seed(self._key)
        self._share_out(lambda part: _sample_all(games[part], key, part.start, actions[part]))
        return actions

    def state(self, from_mover: bool = False) -> Array:
        """Every card of each game, (N, size), for a critic. `state_layout` names its fields.

        Seats count from seat 0, or with `from_mover` from the seat to move, as in its observation.
        """
        return states_of(self.records, NOBODY if true_or_false("from_mover", from_mover) else 0)

    @property
    def state_space(self) -> gymnasium.spaces.Box:
        """The space of one game's state."""
        return spaces.state_space(self.options.rules)

    @property
    def scores(self) -> Array:
        """(N, sides), in the games now being played."""
        scores: Array = self.options.rules.target - self.records["need"].astype(np.int64)
        return scores

    @property
    def records(self) -> Array:
        """The games as the engine's kernels take them, hidden cards and all."""
        if self._games is None:
            raise CribError("call reset() first.")
        return self._games

    def _share_out(self, job: Callable[[slice], None]) -> None:
        own, *rest = self._parts
        others = [_pool(os.getpid(), len(rest)).submit(job, part) for part in rest]
        job(own)
        for other in others:
            other.result()
