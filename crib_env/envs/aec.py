"""The PettingZoo environment."""

from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import is_legal
from crib_env.engine.table import NOBODY, sides
from crib_env.envs.options import Options, next_seed
from crib_env.envs.rewards import step_and_pay
from crib_env.envs.spaces import observation_space, state_space
from crib_env.errors import CribError, one_of
from crib_env.game import FORFEIT, Game, player_names
from crib_env.legality import as_action
from crib_env.observation import states_of
from crib_env.opening import as_seed
from crib_env.render.renderer import RENDER_METADATA, Renderer
from crib_env.rules import RulesLike

_REFUSED = -2


@kernel
def _step(
    games: Array,
    action: int,
    reward: int,
    whole_game: bool,
    forfeits: bool,
    books: Array,
    deals: Array,
    paid: Array,
) -> tuple[int, int]:
    """Gives whose turn it is, or _REFUSED; and the points that all sides together still need."""
    game, needed = games[0], 0
    if not (forfeits or is_legal(game, action)):
        return _REFUSED, needed
    step_and_pay(game, action, reward, whole_game, books[0], deals, paid)
    for side in range(sides(game)):
        needed += game.need[side]
    return np.int64(game.turn), needed  # type: ignore[return-value]


class CribbageEnv(AECEnv):  # type: ignore[misc]
    """Cribbage as a PettingZoo AEC environment, between `player_0`, `player_1` and so on.

    It makes the usual wrappers' checks itself, since they would cost more than a turn does.

    Args:
        rules: A `Rules`, or the name of one: "standard", "beginner", "pegging-2", "pegging-3" or
            "pegging-4".
        players: 2, 3 or 4, if the rules do not say.
        reward: "points", what the seat's side pegs; "margin", that less the mean of the other
            sides'; "win", 1 to the winner at the end, which the losing sides share in paying; or
            "game_points", the same with 2 for a win and 3 for a skunk.
        episode: "game", or "deal". A pegging game is one deal either way.
        features: Whether to append what a player would work out, such as each discard's mean.
        last_deal: Whether to append what the last deal showed: its play, the hands and the crib.
        on_illegal: "forfeit" the game, with one warning, or "raise".
        render_mode: None, "ansi", "rgb_array" or "human".
        render_seat: The seat whose view is drawn, or "all" to show every card.
    """

    metadata: ClassVar[dict[str, Any]] = {
        "name": "cribbage_v0",
        "is_parallelizable": False,
        **RENDER_METADATA,
    }

    def __init__(
        self,
        *,
        rules: RulesLike = "standard",
        players: int | None = None,
        reward: str = "points",
        episode: str = "game",
        features: bool = False,
        last_deal: bool = False,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        render_seat: int | str = 0,
        **misspelt: Any,
    ) -> None:
        super().__init__()
        self.options = Options(
            rules, reward, episode, features, on_illegal, players, last_deal, **misspelt
        )
        self._names = names = player_names(self.options.rules.players)
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode, render_seat, len(names))
        self.possible_agents = list(names)
        self.agents: list[str] = []
        self.action_spaces = {name: gymnasium.spaces.Discrete(ACTIONS) for name in names}
        self.observation_spaces = {
            name: gymnasium.spaces.Dict(
                observation=observation_space(self.options.observer),
                action_mask=gymnasium.spaces.Box(0, 1, (ACTIONS,), np.int8),
            )
            for name in names
        }
        self.state_space = state_space(self.options.rules)
        self._game: Game | None = None
        self._last_deals = self.options.last_deals(1)
        # Fixed keys and numbers, as TorchRL needs.
        info = {"score": 0, "opponent_score": 0, "illegal_move": False, "winner": NOBODY}
        self._board = [(name, info.copy()) for name in names]
        self._paid, self._no_rewards = np.zeros(len(names), np.float32), dict.fromkeys(names, 0.0)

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
        """Begin a game. The options are `dealer`, `scores` and `deals`, as for `Game`."""
        opening, names = self.options.opening(options), self._names
        if seed is None and self._game is not None:
            seed = next_seed(self._game.records["seed"][0])
        records = opening.start(np.array([as_seed(seed)]))
        self._game = Game.from_records(records, self.options.rules, opening.deals)
        self.agents = list(names)
        self.agent_selection = names[records["turn"][0]]
        self._skip_agent_selection = None  # or a reset between dead steps would leave it set
        self.rewards, self._cumulative_rewards = self._no_rewards.copy(), self._no_rewards.copy()
        self.terminations = dict.fromkeys(names, False)
        self.truncations = dict.fromkeys(names, False)
        self._read_the_board()
        self.infos = {name: info.copy() for name, info in self._board}
        self._renderer.show(self._game)

    def observe(self, agent: str) -> dict[str, Array]:
        """All that one seat knows, and its legal actions. A waiting seat has none."""
        names, records = self._names, self.game.records
        seat = names.index(agent) if agent in names else one_of("player", agent, names)
        last = self._last_deals.observe(records, seat=seat) if self._last_deals else None
        observation, mask = self.options.observer.observe_one(records, seat, last)
        return {"observation": observation, "action_mask": mask}

    def state(self) -> Array:
        """Every card, for a critic and never for an agent. `state_layout` names its fields."""
        state: Array = states_of(self.game.records)[0]
        return state

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        return self.game and super().agent_iter(max_iter)  # which raises before the first reset

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise CribError("no game is going on. Call reset().")
        name = self.agent_selection
        seen, reward = self.observe(name) if observe else None, self._cumulative_rewards[name]
        return seen, reward, self.terminations[name], self.truncations[name], self.infos[name]

    def step(self, action: Any) -> None:
        """The selected agent's move; or None, once it is terminated or truncated."""
        if not self.agents:
            raise CribError("no game is going on. Call reset().")
        mover, game, options, names = self.agent_selection, self.game, self.options, self._names
        if self.terminations[mover] or self.truncations[mover]:
            self._leave(action)
            return
        action = as_action(action)
        if self._last_deals:
            self._last_deals.note(game.records)
        records, books, deals, paid = game.records, options.books, game.fixed_deals, self._paid
        reward, whole_game = options.reward, options.whole_game
        turn, needed = _step(records, action, reward, whole_game, False, books, deals, paid)
        if forfeited := turn == _REFUSED:
            options.object_to(records[0], action)
            turn, needed = _step(records, action, reward, whole_game, True, books, deals, paid)
        game.history.append(FORFEIT if forfeited else action)

        self._cumulative_rewards[mover], self.rewards = 0.0, self._no_rewards.copy()
        if needed != self._needed or turn == NOBODY:  # most moves score nothing
            for name, earned in zip(names, paid.tolist(), strict=False):
                self.rewards[name] = earned
                self._cumulative_rewards[name] += earned
            self._read_the_board(game.winner if turn == NOBODY else None)
        self.infos = {name: info.copy() for name, info in self._board}
        self.infos[mover]["illegal_move"] = forfeited
        if turn == NOBODY:
            self.terminations = dict.fromkeys(names, True)
            turn = (names.index(mover) + 1) % len(names)
        self.agent_selection = names[turn]
        if self.render_mode:
            self._renderer.show(game)

    def _leave(self, action: Any) -> None:
        """A dead step. The game cannot go on without a seat, so the others are truncated too."""
        for name in self.agents:
            self.truncations[name] = self.truncations[name] or not self.terminations[name]
        self._was_dead_step(action)

    def _read_the_board(self, winner: int | None = None) -> None:
        """Bring up to date the infos, of which each step gives out copies."""
        target, needs = self.options.rules.target, self.game.records["need"].tolist()[0]
        self._needed, (least, second, *_) = sum(needs), sorted(needs)
        for (_, info), need in zip(self._board, needs * 2, strict=False):  # partners sit opposite
            info["score"] = target - need
            info["opponent_score"] = target - (second if need == least else least)
            info["winner"] = NOBODY if winner is None else winner

    def render(self) -> Any:
        return self._renderer.render(self.game)

    def close(self) -> None:
        self._renderer.close()
