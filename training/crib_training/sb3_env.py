"""A native Stable-Baselines3 VecEnv: one batch of games, and no loop over environments."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from crib_agents.registration import with_agents_loaded
from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array
from crib_env.envs.spaces import observation_space
from crib_env.single import Seated


class CribbageVecEnv(Seated, VecEnv):
    """A finished game restarts in the same step, as Stable-Baselines3 expects."""

    def __init__(self, num_envs: int, **options: Any) -> None:
        self._sit(num_envs, **with_agents_loaded(**options))
        space = observation_space(self.tables.options.observer)
        VecEnv.__init__(self, self.tables.size, space, gymnasium.spaces.Discrete(ACTIONS))

    def reset(self) -> Array:
        """The first seed and the first options are the whole batch's."""
        self.tables.reset(self._seeds[0], self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        observations, self._mask = self.tables.observe()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        tables = self.tables
        rewards = tables.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        over = tables.over
        rows = over.nonzero()[0]
        endings = self._endings(rows) if len(rows) else []
        tables.restart(rows)
        observations, self._mask = tables.observe()
        infos: list[dict[str, Any]] = [{"action_mask": mask} for mask in self._mask]
        for row, ending in zip(rows.tolist(), endings, strict=True):
            infos[row] |= ending
        self._renderer.show(tables.watched)
        return observations, rewards, over, infos

    def _endings(self, rows: Array) -> list[dict[str, Any]]:
        columns = self.tables.scores, self.tables.illegal, self._returns, self._lengths
        facts = zip(*(column[rows].tolist() for column in columns), strict=True)
        self._returns[rows] = self._lengths[rows] = 0
        return [
            {
                "terminal_observation": last,
                "TimeLimit.truncated": False,
                "is_success": own > theirs,
                "score": own,
                "opponent_score": theirs,
                "illegal_move": illegal,
                "episode": {"r": earned, "l": length},
            }
            for last, ((own, theirs), illegal, earned, length) in zip(
                self.tables.observe(rows)[0], facts, strict=True
            )
        ]

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        """Calls a method of the batch that gives a row for each game, such as `action_masks`."""
        rows = getattr(self, method_name)(*args, **kwargs)
        return rows if indices is None else rows[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        return [self.render()]

    def render(self, mode: str | None = None) -> Any:
        """The first game."""
        return self._renderer.render(self.tables.watched)

    def close(self) -> None:
        self._close()


def make_sb3_env(num_envs: int, **options: Any) -> CribbageVecEnv:
    """A native VecEnv. It takes the options of `gymnasium.make("crib_agents:Cribbage-v0")`."""
    return CribbageVecEnv(num_envs, **options)
