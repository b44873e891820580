"""The PettingZoo environment."""

from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import NOBODY, is_legal
from crib_env.envs.options import Options, env_step, next_seed
from crib_env.envs.spaces import observation_space
from crib_env.errors import CribError, one_of
from crib_env.game import FORFEIT, PLAYERS, Game, as_action
from crib_env.opening import Opening, as_seed
from crib_env.render.renderer import RENDER_METADATA, Renderer

_REFUSED = -2


@kernel
def _step(
    games: Array, action: int, forfeits: bool, setup: tuple[int, bool], books: Array, deals: Array
) -> tuple[int, int, int, int, int]:
    """Whose turn it is, or _REFUSED; the two rewards; and the two needs."""
    game = games[0]
    if not (forfeits or is_legal(game, action)):
        return _REFUSED, 0, 0, 0, 0
    first, second, _ = env_step(game, action, setup[0], setup[1], books[0], deals)
    return np.int64(game.turn), first, second, np.int64(game.need[0]), np.int64(game.need[1])  # type: ignore[return-value]


class CribbageEnv(AECEnv):  # type: ignore[misc]
    """It makes the usual wrappers' checks itself, since they would cost more than a turn does."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": "cribbage_v0",
        "is_parallelizable": False,
        **RENDER_METADATA,
    }

    def __init__(
        self, *, render_mode: str | None = None, render_seat: int | str = 0, **options: Any
    ) -> None:
        """For the options, see `stepping.Options`."""
        super().__init__()
        self.options = Options(**options)
        self.render_mode, self._renderer = render_mode, Renderer(render_mode, render_seat)
        self.possible_agents = list(PLAYERS)
        self.agents: list[str] = []
        self.action_spaces = {name: gymnasium.spaces.Discrete(ACTIONS) for name in PLAYERS}
        self.observation_spaces = {
            name: gymnasium.spaces.Dict(
                observation=observation_space(self.options.observer),
                action_mask=gymnasium.spaces.Box(0, 1, (ACTIONS,), np.int8),
            )
            for name in PLAYERS
        }
        self._game: Game | None = None

    @property
    def game(self) -> Game:
        """The game being played, hidden cards and all."""
        if self._game is None:
            raise CribError("call reset() first.")
        return self._game

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        opening = Opening.from_options(self.options.rules, options)
        if seed is None and self._game is not None:
            seed = next_seed(self._game.records["seed"][0])
        records = opening.start(np.array([as_seed(seed)]))
        self._game = Game.from_records(records, self.options.rules, opening.deals)
        self.agents = list(PLAYERS)
        self.agent_selection = PLAYERS[records["turn"][0]]
        self.rewards = dict.fromkeys(PLAYERS, 0.0)
        self._cumulative_rewards = dict.fromkeys(PLAYERS, 0.0)
        self.terminations = dict.fromkeys(PLAYERS, False)
        self.truncations = dict.fromkeys(PLAYERS, False)
        self._set_infos(*opening.needs)
        self._renderer.show(self._game)

    def observe(self, agent: str) -> dict[str, Array]:
        seat = PLAYERS.index(agent) if agent in PLAYERS else one_of("player", agent, PLAYERS)
        observation, mask = self.options.observer.observe_one(self.game.records, seat)
        return {"observation": observation, "action_mask": mask}

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        return self.game and super().agent_iter(max_iter)  # which raises before the first reset

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise CribError("no game is going on. Call reset().")
        return super().last(observe)  # type: ignore[no-any-return]

    def step(self, action: Any) -> None:
        if not self.agents:
            raise CribError("no game is going on. Call reset().")
        mover, game, options = self.agent_selection, self.game, self.options
        if self.terminations[mover]:
            self._was_dead_step(action)
            return
        action = as_action(action)
        arguments = (options.reward, options.whole_game), options.books, game.fixed_deals
        turn, first, second, need_0, need_1 = _step(game.records, action, False, *arguments)
        if forfeited := turn == _REFUSED:
            options.object_to(game.records[0], action)
            turn, first, second, need_0, need_1 = _step(game.records, action, True, *arguments)
        game.history.append(FORFEIT if forfeited else action)

        self.rewards = {PLAYERS[0]: float(first), PLAYERS[1]: float(second)}
        cumulative = self._cumulative_rewards
        cumulative[mover] = 0.0
        cumulative[PLAYERS[0]] += first
        cumulative[PLAYERS[1]] += second
        self._set_infos(need_0, need_1)
        self.infos[mover]["illegal_move"] = forfeited
        if turn == NOBODY:
            self.terminations = dict.fromkeys(PLAYERS, True)
            turn = 1 - PLAYERS.index(mover)
        self.agent_selection = PLAYERS[turn]
        if self.render_mode:
            self._renderer.show(game)

    def _set_infos(self, need_0: int, need_1: int) -> None:
        first, second = self.options.rules.target - need_0, self.options.rules.target - need_1
        self.infos = {
            PLAYERS[0]: {"score": first, "opponent_score": second, "illegal_move": False},
            PLAYERS[1]: {"score": second, "opponent_score": first, "illegal_move": False},
        }

    def render(self) -> Any:
        return self._renderer.render(self.game)

    def close(self) -> None:
        self._renderer.close()
