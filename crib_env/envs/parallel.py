"""The PettingZoo parallel environment, for libraries that take no other."""

import functools
from collections.abc import Mapping
from typing import Any

import gymnasium
from pettingzoo import ParallelEnv

from crib_env.engine.jit import Array
from crib_env.envs.aec import CribbageEnv
from crib_env.errors import CribError, one_of
from crib_env.game import Game

type ByAgent = dict[str, Any]


class ParallelCribbageEnv(ParallelEnv):  # type: ignore[misc]
    """Cribbage through PettingZoo's parallel API. It takes the options of `env`.

    Every seat observes and is paid at every step, but only the seat whose turn it is has a move.
    The others' masks are empty, and their actions may be left out or be anything. Each info's
    `to_move` says which a seat is.
    """

    metadata = CribbageEnv.metadata

    # So that `help` shows the options.
    @functools.wraps(CribbageEnv.__init__, assigned=())  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        self._turns = turns = CribbageEnv(**options)
        self.options, self.render_mode = turns.options, turns.render_mode
        self.possible_agents, self.state_space = turns.possible_agents, turns.state_space
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        self.agents: list[str] = []

    @property
    def game(self) -> Game:
        """The game being played, hidden cards and all."""
        return self._turns.game

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        """Begin a game. The options are `dealer`, `scores` and `deals`, as for `Game`."""
        self._turns.reset(seed, options)
        self.agents = list(self.possible_agents)
        return self._look()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Make the move of the seat whose turn it is."""
        if not self.agents:
            raise CribError("no game is going on. Call reset().")
        turns, mover = self._turns, self._turns.agent_selection
        if not isinstance(actions, Mapping) or mover not in actions:
            raise CribError(f"it is {mover}'s turn, so give a dict with an action for {mover!r}.")
        for name in actions.keys() - self.agents:
            one_of("player", name, self.agents)
        turns.step(actions[mover])
        if turns.terminations[mover]:
            self.agents = []
        observations, infos = self._look()
        return (
            observations,
            turns.rewards,
            turns.terminations.copy(),
            turns.truncations.copy(),
            infos,
        )

    def _look(self) -> tuple[ByAgent, ByAgent]:
        turns = self._turns
        for name, info in turns.infos.items():
            info["to_move"] = bool(self.agents) and name == turns.agent_selection
        return {name: turns.observe(name) for name in self.possible_agents}, turns.infos

    def state(self) -> Array:
        """Every card, for a critic and never for an agent. `state_layout` names its fields."""
        return self._turns.state()

    def render(self) -> Any:
        return self._turns.render()

    def close(self) -> None:
        self._turns.close()
