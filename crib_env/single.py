"""The Gymnasium environments: one seat among agents, in one game or in many.

`gymnasium.make("crib_agents:Cribbage-v0")` and `make_vec` make these, and take agents by name.
"""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array, kernel
from crib_env.engine.table import sides, winner_of
from crib_env.envs import spaces
from crib_env.envs.one_seat import LEARNER, Loader, Seeds, Tables, load_object
from crib_env.envs.options import Options
from crib_env.errors import CribError
from crib_env.legality import as_action
from crib_env.observation import states_of
from crib_env.render.renderer import RENDER_METADATA, Renderer

__all__ = ["Seated", "SingleSeatEnv", "SingleSeatVectorEnv"]


@kernel
def _write_standings(games: Array, target: int, found: Array) -> None:
    for row in range(len(games)):
        game, least = games[row], target
        for side in range(LEARNER + 1, sides(game)):
            least = min(least, game.need[side])
        found[0, row], found[1, row] = target - game.need[LEARNER], target - least
        found[2, row] = winner_of(game)


class Seated:
    """What the one-seat environments share. The learner has seat 0.

    Args:
        opponent: The agent in every seat of the other sides, or a dict from each such seat to an
            agent, or a list of those from which each game draws one.
        partner: The same for the learner's side: the seat opposite with four players and, with
            `only`, the learner's own seat in the other phase.
        only: "discard" or "pegging", for a learner that plays just that phase.
        render_mode: None, "ansi", "rgb_array" or "human".
        render_seat: The seat whose view is drawn, or "all" to show every card.
        options: `rules`, `players`, `reward`, `episode`, `features`, `last_deal` and `on_illegal`,
            as for `crib_env.env`.
    """

    def _sit(
        self,
        size: int,
        opponent: Any,
        *,
        partner: Any = None,
        only: str | None = None,
        render_mode: str | None = None,
        render_seat: int | str = 0,
        load: Loader = load_object,
        **options: Any,
    ) -> None:
        self.tables = tables = Tables(size, opponent, Options(**options), partner, only, load)
        self._renderer = Renderer(render_mode, render_seat, tables.options.rules.players)
        self.render_mode = render_mode
        tables.watching = 0 if render_mode is None else 1 if render_mode == "human" else tables.size
        self._mask: Array | None = None

    @property
    def opponent(self) -> Any:
        """As it was given. Set it to swap the opponent in every game, from its next move."""
        return self.tables.pool("opponent").given(0)

    @opponent.setter
    def opponent(self, agent: Any) -> None:
        self.tables.swap("opponent", agent, np.arange(self.tables.size))

    @property
    def partner(self) -> Any:
        """As `opponent`, where there is a partner."""
        return self.tables.pool("partner").given(0)

    @partner.setter
    def partner(self, agent: Any) -> None:
        self.tables.swap("partner", agent, np.arange(self.tables.size))

    def action_masks(self) -> Array:
        """The legal actions now, as sb3-contrib asks for them."""
        if self._mask is None:
            raise CribError("call reset() first.")
        return self._mask.astype(bool)

    def state(self) -> Array:
        """Every card of each game, for a critic and never for an agent. See `state_layout`."""
        return states_of(self.tables.games)

    def _standings(self, games: Array) -> Array:
        """(3, N): the learner's score, the best of the other sides', and the side that has won."""
        found = np.empty((3, len(games)), np.int64)
        _write_standings(games, self.tables.options.rules.target, found)
        return found

    def _show(self) -> None:
        self._renderer.show(self.tables.watched.get(0))

    def _frame(self, row: int) -> Any:
        """A window has room for one game, which is the first."""
        if self.render_mode == "human" and row > 0:
            return None
        return self._renderer.render(self.tables.watched.get(row))

    def _close(self) -> None:
        self.tables.close()
        self._renderer.close()


# A finished game's mask is all ones, because a vector environment ignores its next action, and an
# empty mask would break a softmax.


class SingleSeatEnv(Seated, gymnasium.Env[Array, Any]):
    """One game. The options are those of `Seated`."""

    metadata = RENDER_METADATA

    def __init__(self, opponent: Any, **options: Any) -> None:
        self._sit(1, opponent, **options)
        self.observation_space = spaces.observation_space(self.tables.options.observer)
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.state_space = spaces.state_space(self.tables.options.rules)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Begin a game. The options are `dealer`, `scores` and `deals`, as for `Game`."""
        self.tables.reset([seed], [options])
        super().reset(seed=None if seed is None else int(seed))
        return self._look()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """The learner's move, and every other seat's until its next."""
        if self.tables.over[0]:
            raise CribError("the episode is over. Call reset().")
        reward = float(self.tables.step([as_action(action)])[0])
        observation, info = self._look()
        return observation, reward, "is_success" in info, False, info

    def _look(self) -> tuple[Array, dict[str, Any]]:
        tables = self.tables
        observations, masks = tables.observe()
        own, theirs, winner = self._standings(tables.games).ravel().tolist()
        info = {"score": own, "opponent_score": theirs, "winner": winner}
        if tables.over[0]:
            masks[:], info["is_success"] = 1, own > theirs
        self._mask = masks[0]
        info["action_mask"], info["illegal_move"] = self._mask.copy(), bool(tables.illegal[0])
        self._show()
        return observations[0], info

    def state(self) -> Array:
        """Every card, for a critic and never for an agent. `state_layout` names its fields."""
        state: Array = super().state()[0]
        return state

    def render(self) -> Any:
        return self._frame(0)

    def close(self) -> None:
        self._close()


class SingleSeatVectorEnv(Seated, VectorEnv[Array, Array, Array]):
    """Many games. A finished one restarts on the next step, whose action it ignores."""

    def __init__(self, num_envs: int, opponent: Any, **options: Any) -> None:
        self._sit(num_envs, opponent, **options)
        self.metadata = {**RENDER_METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}
        self.num_envs = self.tables.size
        self._every_game = np.ones(self.num_envs, bool)
        self.single_observation_space = spaces.observation_space(self.tables.options.observer)
        self.single_action_space = gymnasium.spaces.Discrete(ACTIONS)
        self.single_state_space = spaces.state_space(self.tables.options.rules)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def state_space(self) -> gymnasium.Space[Any]:
        """The space of `state()`. That of one game's is `single_state_space`."""
        return batch_space(self.single_state_space, self.num_envs)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Begin every game, or those that the option `reset_mask` marks.

        A list has a seed, or None, for each game, which then has the single environment's cards.
        """
        if not isinstance(options, Mapping | None):
            raise CribError(f"the options are a dict, not {options!r}.")
        options = dict(options or {})
        chosen = np.array(options.pop("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            wanted, given = f"{self.num_envs:,} booleans", f"{chosen.dtype} {chosen.shape}"
            raise CribError(f"reset_mask must be {wanted}, not {given}.")
        self.tables.reset(seed, options, chosen.nonzero()[0])
        super().reset(seed=int(seed) if isinstance(seed, int | np.integer) else None)
        return self._look(chosen)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """The learner's move in each game, and every other seat's until its next."""
        finished = self.tables.over.nonzero()[0]
        rewards = self.tables.step(actions)
        self.tables.restart(finished)
        observations, info = self._look(self._every_game)
        over = self.tables.over.copy()
        if over.any():
            info["is_success"] = over & (info["score"] > info["opponent_score"])
            info["_is_success"] = over.copy()
        return observations, rewards, over, np.zeros(self.num_envs, bool), info

    def _look(self, reported: Array) -> tuple[Array, dict[str, Any]]:
        tables = self.tables
        observations, self._mask = tables.observe()
        if len(finished := tables.over.nonzero()[0]):
            self._mask[finished] = 1
        own, theirs, winners = self._standings(tables.games)
        info = {"score": own, "opponent_score": theirs, "winner": winners}
        info["action_mask"], info["illegal_move"] = self._mask.copy(), tables.illegal.copy()
        self._show()
        return observations, info | {"_" + key: reported.copy() for key in info}

    def render(self) -> Any:
        """A frame for each game."""
        return tuple(map(self._frame, range(self.num_envs))) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self._close()
