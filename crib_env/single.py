"""The Gymnasium environments: one seat against an opponent, in one game or in many."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array
from crib_env.envs.opponents import Tables
from crib_env.envs.options import Options
from crib_env.envs.spaces import observation_space
from crib_env.errors import CribError
from crib_env.game import as_action
from crib_env.render.renderer import RENDER_METADATA, Renderer


class Seated:
    """What the single-seat environments share. `options` are those of every environment."""

    def _sit(
        self,
        size: int,
        opponent: Any,
        *,
        partner: Any = None,
        only: str | None = None,
        render_mode: str | None = None,
        render_seat: int | str = 0,
        **options: Any,
    ) -> None:
        self.tables = Tables(size, opponent, Options(**options), partner, only)
        self.render_mode, self._renderer = render_mode, Renderer(render_mode, render_seat)
        self.tables.watching = render_mode is not None
        self._mask: Array | None = None

    def action_masks(self) -> Array:
        """The legal actions now, as sb3-contrib asks for them."""
        if self._mask is None:
            raise CribError("call reset() first.")
        return self._mask.astype(bool)

    def _close(self) -> None:
        self.tables.close()
        self._renderer.close()


class SingleSeatEnv(Seated, gymnasium.Env[Array, Any]):
    metadata = RENDER_METADATA

    def __init__(self, opponent: Any, **options: Any) -> None:
        self._sit(1, opponent, **options)
        self.observation_space = observation_space(self.tables.options.observer)
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        self.tables.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return self._look()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self.tables.over[0]:
            raise CribError("the episode is over. Call reset().")
        reward = float(self.tables.step([as_action(action)])[0])
        observation, info = self._look()
        if over := bool(self.tables.over[0]):
            info["is_success"] = info["score"] > info["opponent_score"]
        return observation, reward, over, False, info

    def _look(self) -> tuple[Array, dict[str, Any]]:
        tables = self.tables
        observation, self._mask = tables.options.observer.observe_one(tables.games, 0)
        own, theirs = tables.scores[0].tolist()
        self._renderer.show(tables.watched)
        return observation, {
            "action_mask": self._mask.copy(),
            "score": own,
            "opponent_score": theirs,
            "illegal_move": bool(tables.illegal[0]),
        }

    def render(self) -> Any:
        return self._renderer.render(self.tables.watched)

    def close(self) -> None:
        self._close()


class SingleSeatVectorEnv(Seated, VectorEnv[Array, Array, Array]):
    """A finished game restarts on the next step, whose action it ignores."""

    def __init__(self, num_envs: int, opponent: Any, **options: Any) -> None:
        self._sit(num_envs, opponent, **options)
        self.metadata = {**RENDER_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs = self.tables.size
        self.single_observation_space = observation_space(self.tables.options.observer)
        self.single_action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        self.tables.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        return self._look()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        finished = self.tables.over.nonzero()[0]
        rewards = self.tables.step(actions)
        self.tables.restart(finished)
        observations, info = self._look()
        return observations, rewards, self.tables.over, np.zeros(self.num_envs, bool), info

    def _look(self) -> tuple[Array, dict[str, Any]]:
        tables = self.tables
        observations, self._mask = tables.observe()
        self._mask[tables.over] = 1  # any action will do, and an empty mask would break a softmax
        scores = tables.scores
        info = {
            "action_mask": self._mask.copy(),
            "score": scores[:, 0],
            "opponent_score": scores[:, 1],
            "illegal_move": tables.illegal.copy(),
        }
        self._renderer.show(tables.watched)
        return observations, info | {f"_{key}": np.ones(self.num_envs, bool) for key in info}

    def render(self) -> Any:
        frame = self._renderer.render(self.tables.watched)
        return None if frame is None else (frame,)

    def close_extras(self, **kwargs: Any) -> None:
        self._close()
