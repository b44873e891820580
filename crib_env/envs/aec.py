"""The PettingZoo environment."""

from collections.abc import Mapping
from typing import Any, ClassVar

import gymnasium
import numpy as np
from pettingzoo import AECEnv

from crib_env.cards import ACTIONS
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import is_legal
from crib_env.engine.table import NOBODY, left_of, seats, side_of, sides, winner_of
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
    setup: tuple[int, bool, bool],
    books: Array,
    deals: Array,
    paid: Array,
) -> tuple[int, bool]:
    """Gives whose turn it is, or _REFUSED; and whether any peg moved."""
    game, (reward, whole_game, forfeits) = games[0], setup
    if not (forfeits or is_legal(game, action)):
        return _REFUSED, False
    needed = game.need.sum()
    step_and_pay(game, action, reward, whole_game, books[0], deals, paid)
    return np.int64(game.turn), game.need.sum() != needed  # type: ignore[return-value]


@kernel
def _standings(games: Array, target: int, scores: Array) -> int:
    """Write each seat's score and the best of the other sides', (seats, 2). Gives the winner."""
    game = games[0]
    for seat in range(seats(game)):
        scores[seat, 0], scores[seat, 1] = target - game.need[side_of(game, seat)], 0
        for places in range(1, sides(game)):
            theirs = target - game.need[side_of(game, left_of(game, seat, places))]
            scores[seat, 1] = max(scores[seat, 1], theirs)
    return winner_of(game)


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
        self._paid, self._scores = np.zeros(len(names)), np.zeros((len(names), 2), np.int64)
        self._no_rewards = dict.fromkeys(names, 0.0)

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
        return super().last(observe)  # type: ignore[no-any-return]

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
        setup, rest = (
            (options.reward, options.whole_game),
            (options.books, game.fixed_deals, self._paid),
        )
        turn, pegged = _step(game.records, action, (*setup, False), *rest)
        if forfeited := turn == _REFUSED:
            options.object_to(game.records[0], action)
            turn, pegged = _step(game.records, action, (*setup, True), *rest)
        game.history.append(FORFEIT if forfeited else action)

        self._cumulative_rewards[mover], self.rewards = 0.0, self._no_rewards.copy()
        if pegged or turn == NOBODY:
            for name, reward in zip(names, self._paid.tolist(), strict=True):
                self.rewards[name] = reward
                self._cumulative_rewards[name] += reward
            self._read_the_board()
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

    def _read_the_board(self) -> None:
        """Work out each seat's info: fixed keys and numbers, as TorchRL needs."""
        winner = _standings(self.game.records, self.options.rules.target, self._scores)
        self._board = [
            (name, {"score": own, "opponent_score": best, "illegal_move": False, "winner": winner})
            for name, (own, best) in zip(self._names, self._scores.tolist(), strict=True)
        ]

    def render(self) -> Any:
        return self._renderer.render(self.game)

    def close(self) -> None:
        self._renderer.close()
