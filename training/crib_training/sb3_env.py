"""A native Stable-Baselines3 VecEnv: one batch of games, and no loop over environments."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from crib_agents.registration import with_default_agents
from crib_env.cards import ACTIONS
from crib_env.engine.arrays import take
from crib_env.engine.jit import Array
from crib_env.envs import spaces
from crib_env.envs.options import slot_seeds
from crib_env.errors import CribError, unknown, whole_number
from crib_env.opening import as_seed
from crib_env.single import Seated

_ROLES = "opponent", "partner"


class CribbageVecEnv(Seated, VecEnv):
    """A finished game restarts in the same step, as Stable-Baselines3 expects."""

    def __init__(self, num_envs: int, **options: Any) -> None:
        self._sit(num_envs, **with_default_agents(**options))
        space = spaces.observation_space(self.tables.options.observer)
        VecEnv.__init__(self, self.tables.size, space, gymnasium.spaces.Discrete(ACTIONS))
        self.state_space = spaces.state_space(self.tables.options.rules)
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Each game's seed for the next reset. Runs whose seeds are near share no games."""
        first = as_seed(super().seed()[0] if seed is None else seed)
        self._seeds = slot_seeds(first, self.num_envs).tolist()
        return list(self._seeds)

    def reset(self) -> Array:
        observations = self._reset(self._rows(None), self._seeds, self._options)
        self._reset_seeds()
        self._reset_options()
        return observations

    def _reset(self, rows: Array, seeds: Sequence[int | None], options: Any) -> Array:
        self.tables.reset(seeds, options, rows)
        self._returns[rows] = self._lengths[rows] = 0
        observations, self._mask = self.tables.observe()
        for row, info in zip(rows.tolist(), self._infos(rows), strict=True):
            self.reset_infos[row] = info | {"action_mask": self._mask[row].copy()}
        self._show()
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        tables = self.tables
        rewards = tables.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        over = tables.over.copy()
        rows = over.nonzero()[0]
        endings = self._endings(rows) if len(rows) else []
        tables.restart(rows)
        observations, self._mask = tables.observe()
        infos: list[dict[str, Any]] = [{"action_mask": mask} for mask in self._mask]
        for row, ending in zip(rows.tolist(), endings, strict=True):
            infos[row] |= ending
        self._show()
        return observations, rewards, over, infos

    def _infos(self, rows: Array) -> list[dict[str, Any]]:
        standings = self._standings(take(self.tables.games, rows)).tolist()
        facts = zip(*standings, self.tables.illegal[rows].tolist(), strict=True)
        return [
            {"score": own, "opponent_score": theirs, "winner": winner, "illegal_move": illegal}
            for own, theirs, winner, illegal in facts
        ]

    def _endings(self, rows: Array) -> list[dict[str, Any]]:
        infos, totals = self._infos(rows), (self._returns[rows], self._lengths[rows])
        lasts = self.tables.observe(rows)[0]
        for info, last, earned, length in zip(infos, lasts, *map(list, totals), strict=True):
            info["terminal_observation"], info["TimeLimit.truncated"] = last, False
            info["is_success"] = info["score"] > info["opponent_score"]
            info["episode"] = {"r": float(earned), "l": int(length)}
        self._returns[rows] = self._lengths[rows] = 0
        return infos

    def _rows(self, indices: VecEnvIndices) -> Array:
        size = self.num_envs
        if indices is None:
            return np.arange(size)
        given = np.atleast_1d(indices) if np.isscalar(indices) else self._get_indices(indices)
        rows = [whole_number("an index", index, -size, size - 1) % size for index in given]
        return np.array(rows, np.int64)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        """Call `action_masks`, `state`, `render` or `reset` as on each game's own environment."""
        rows = self._rows(indices)
        if method_name in ("action_masks", "state"):
            return getattr(self, method_name)(*args, **kwargs)[rows]
        if method_name == "render":
            return [self._frame(row, *args, **kwargs) for row in rows.tolist()]
        if method_name == "reset":
            return self._reset_each(rows, *args, **kwargs)
        raise unknown("method of one game", method_name, "action_masks state render reset".split())

    def _reset_each(self, rows: Array, *, seed: int | None = None, options: Any = None) -> Any:
        observations = self._reset(np.unique(rows), [seed] * self.num_envs, options)
        return [(observations[row], self.reset_infos[row]) for row in rows]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Each game has its own `opponent` and `partner`, and shares the rest."""
        rows = self._rows(indices)
        if attr_name in _ROLES:
            return [self.tables.pool(attr_name).given(row) for row in rows]
        return [getattr(self, attr_name)] * len(rows)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Swap the `opponent` or the `partner` in some games or all, from its next move."""
        if attr_name not in _ROLES:
            raise CribError(f"only the opponent and the partner can be set, and not {attr_name!r}.")
        self.tables.swap(attr_name, value, self._rows(indices))

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False] * len(self._rows(indices))

    def get_images(self) -> Sequence[Array | None]:
        if self.render_mode != "rgb_array":
            raise CribError('images need render_mode="rgb_array".')
        return [self._frame(row) for row in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        """Every game: as one tiled image, or as one text."""
        if self.render_mode == "ansi" and mode in (None, "ansi"):
            return "\n\n".join(self.env_method("render"))
        return super().render(mode)

    def close(self) -> None:
        self._close()


def make_sb3_env(num_envs: int, **options: Any) -> CribbageVecEnv:
    """A native VecEnv. It takes the options of `gymnasium.make("crib_agents:Cribbage-v0")`."""
    return CribbageVecEnv(num_envs, **options)
