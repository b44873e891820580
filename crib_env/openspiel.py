"""Cribbage as an OpenSpiel game, on this engine. Importing this registers `crib_env_cribbage`.

Chance picks the first dealer, deals six cards to seat 0 and six to seat 1, and cuts the starter.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from crib_env.cards import (
    ACTIONS,
    DECK,
    FIRST_DISCARD,
    NAMES,
    SPLITS,
    card_names,
    cards_in,
    discard_action,
)
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import NO_CARD, NOBODY, is_legal, step, throw, turn_up
from crib_env.engine.scoring import rulebook
from crib_env.errors import CribError, IllegalMove, needs_extra
from crib_env.game import Game
from crib_env.observation import BASE_SIZE, Observer
from crib_env.rules import Rules
from crib_env.search import determinize
from crib_env.view import why_illegal

with needs_extra("openspiel", "the OpenSpiel game"):
    import pyspiel

NAME = "crib_env_cribbage"
_TYPE = pyspiel.GameType(
    short_name=NAME,
    long_name="Cribbage, on the crib-env engine",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=2,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification={"rules": "standard", "target": 121},
)


@kernel
def _move(games: Array, action: int, books: Array) -> bool:
    """As `engine.step`, but the starter and the next deal are left to chance nodes."""
    game = games[0]
    if not (0 <= action < ACTIONS and is_legal(game, action)):
        return False
    if action >= FIRST_DISCARD:
        throw(game, action - FIRST_DISCARD)
    else:
        step(game, action, books[0])
        if game.starter == NO_CARD:
            game.hand[0] = game.hand[1] = 0
    return True


@kernel
def _turn_up(games: Array, starter: int) -> None:
    turn_up(games[0], starter)


class CribbageState(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: "CribbageGame") -> None:
        super().__init__(game)
        self.table = Game(0, dealer=0, rules=game.rules)
        self.table.records["hand"], self.begun = 0, False
        self.deal_began = 1  # where in the history
        self.earlier = ""  # the finished deals, which both players have seen in full

    def _dealt(self) -> int:
        record = self.table.records[0]
        return int(np.bitwise_or.reduce(record["hand"] | record["kept"] | record["thrown"]))

    def current_player(self) -> int:
        if self.is_terminal():
            return int(pyspiel.PlayerId.TERMINAL)
        record = self.table.records[0]
        if record["starter"] == NO_CARD and (
            record["thrown"].all() or self._dealt().bit_count() < 12
        ):
            return int(pyspiel.PlayerId.CHANCE)
        return int(record["turn"])

    def is_terminal(self) -> bool:
        return bool(self.table.records["turn"][0] == NOBODY)

    def returns(self) -> list[float]:
        winner = self.table.winner
        return [0.0 if winner is None else 1.0 if seat == winner else -1.0 for seat in (0, 1)]

    def _legal_actions(self, player: int) -> list[int]:
        return self.table.legal_actions()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        outcomes = cards_in(DECK ^ self._dealt()) if self.begun else (0, 1)
        return [(outcome, 1 / len(outcomes)) for outcome in outcomes]

    def _apply_action(self, action: int) -> None:
        records, dealt = self.table.records, self._dealt().bit_count()
        if self.current_player() != pyspiel.PlayerId.CHANCE:
            before = records[0].copy()
            if not _move(records, action, rulebook(self.table.rules.name)):
                raise IllegalMove(why_illegal(records[0], action))
            if records["deal"][0] > before["deal"]:
                laid, crib = [*before["played"][:7], action], cards_in(before["thrown"].sum())
                self.earlier += (
                    f"{card_names([*laid, before['starter'], *crib])} {before['laid_by'][:7]}\n"
                )
                self.deal_began = len(self.history()) + 1
        elif action not in dict(self.chance_outcomes()):
            raise IllegalMove(f"{action} is not a chance outcome here.")
        elif not self.begun:
            records["dealer"], records["turn"], self.begun = action, 1 - action, True
        elif dealt < 12:
            records["hand"][0, dealt // 6] |= 1 << action
        else:
            _turn_up(records, action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return f"Deal {NAMES[action]}" if self.begun else f"Seat {action} deals first"
        return (
            f"Lay {NAMES[action]}"
            if action < FIRST_DISCARD
            else f"Throw {SPLITS[action - FIRST_DISCARD]}"
        )

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "CribbageState":
        """A state whose history, too, holds none of the true hidden cards."""
        if self.current_player() < 0:
            raise CribError("only a state in which a player is to move can be resampled.")
        view = self.table.view(player)
        sample = determinize(view, int(sampler() * 2**53)).records[0]
        hands = [cards_in(cards) for cards in sample["hand"] | sample["kept"] | sample["thrown"]]
        order = 1 - sample["dealer"], sample["dealer"]
        throws = [
            discard_action(hands[seat], cards_in(sample["thrown"][seat]))
            for seat in order
            if sample["thrown"][seat]
        ]
        pegging = [] if view.starter is None else [view.starter, *view.played]
        state: CribbageState = self.get_game().new_initial_state()
        for action in [*self.history()[: self.deal_began], *hands[0], *hands[1], *throws, *pegging]:
            state.apply_action(action)
        return state

    def __str__(self) -> str:
        return self.earlier + "\n".join(repr(self.table.view(seat)) for seat in (0, 1))


class _Watcher:
    """The tensor is the environments' observation: earlier deals matter only through the scores."""

    def __init__(self, remembers: bool) -> None:
        self.remembers, self.tensor = remembers, np.zeros(BASE_SIZE, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: CribbageState, player: int) -> None:
        self.tensor[:] = Observer(state.table.rules.name, False).observe_one(
            state.table.records, player
        )[0]

    def string_from(self, state: CribbageState, player: int) -> str:
        view = json.dumps({"seat": player, **state.table.view(player).as_json()})
        return state.earlier * self.remembers + view


class CribbageGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, params: dict[str, Any] | None = None) -> None:
        params = params or {}
        rules = Rules(params.get("rules", "standard"), params.get("target", 121))
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=len(NAMES),
            num_players=2,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=10 * 2 * rules.target,  # ten moves a deal, and each deal scores
        )
        super().__init__(_TYPE, info, params)

    @property
    def rules(self) -> Rules:
        return Rules(
            self.get_parameters().get("rules", "standard"), self.get_parameters().get("target", 121)
        )

    def new_initial_state(self) -> CribbageState:
        return CribbageState(self)

    def max_chance_nodes_in_history(self) -> int:
        return 1 + 13 * 2 * self.rules.target

    def make_py_observer(self, kind: Any = None, params: Any = None) -> _Watcher:
        return _Watcher(remembers=bool(kind and kind.perfect_recall))


pyspiel.register_game(_TYPE, CribbageGame)
