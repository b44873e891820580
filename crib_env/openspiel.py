"""Cribbage as an OpenSpiel game, on this engine. Importing this registers `crib_env_cribbage`.

In the full game, chance picks the first dealer, deals each seat's cards one by one, then with
three players the crib's, and after the discards cuts the starter. In a pegging game seat 0 leads,
and chance deals each seat's ranks all at once, which keeps the tree small.
"""

import functools
import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from crib_env.cards import (
    ACTIONS,
    DECK,
    FIRST_DISCARD,
    NAMES,
    RANKS,
    SPLITS,
    card_set,
    cards_in,
    discard_action,
)
from crib_env.engine.arrays import copied
from crib_env.engine.bits import cards_of_rank, lowest, rank_of, size
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import is_legal, move, throw, throws_two, turn_up
from crib_env.engine.scoring import rank_choices, ranks_index, rulebook
from crib_env.engine.table import (
    NO_CARD,
    NOBODY,
    blank_games,
    is_discarding,
    is_over,
    is_pegging_game,
    other,
    side_of,
)
from crib_env.envs.openspiel_observers import ALL, Watcher, describe_show
from crib_env.envs.rewards import WIN, winnings
from crib_env.errors import CribError, IllegalMove, needs_extra
from crib_env.game import Game
from crib_env.legality import legal_actions, why_illegal
from crib_env.rules import TABLES, USUAL_TARGET, Rules
from crib_env.search import determinize

with needs_extra("openspiel", "the OpenSpiel game"):
    import pyspiel

__all__ = ["NAME", "CribbageGame", "CribbageState"]

NAME = "crib_env_cribbage"
_CHANCE, _TERMINAL = int(pyspiel.PlayerId.CHANCE), int(pyspiel.PlayerId.TERMINAL)
_MOST_FOR_A_CARD = 14  # four of a rank, and 31
_PARAMETERS = {"rules": "standard", "target": USUAL_TARGET, "players": 2}
_TYPE = pyspiel.GameType(
    short_name=NAME,
    long_name="Cribbage, on the crib-env engine",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=max(TABLES),
    min_num_players=min(TABLES),
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_PARAMETERS,
)


@kernel
def _move(games: Array, action: int, books: Array) -> bool:
    """Make a move if it is legal, and leave the starter and the next deal to chance nodes."""
    game = games[0]
    if not is_legal(game, action):
        return False
    if is_discarding(game):
        throw(game, action - FIRST_DISCARD if throws_two(game) else action)
    else:
        move(game, action, books[0])
    return True


@kernel
def _turn_up(games: Array, starter: int) -> None:
    turn_up(games[0], starter)


@kernel
def _next_player(games: Array) -> int:
    """Once the cards are dealt."""
    game = games[0]
    if is_over(game):
        return _TERMINAL
    to_cut = is_discarding(game) and game.thrown[game.dealer] != 0
    return _CHANCE if to_cut or game.turn == NOBODY else int(game.turn)


@kernel
def _pay(games: Array, paid: Array) -> None:
    game = games[0]
    for seat in range(len(paid)):
        if is_pegging_game(game):
            paid[seat] = game.need[other(seat)] - game.need[seat]
        else:
            paid[seat] = winnings(game, side_of(game, seat), WIN)


@functools.cache
def _hands(cards: int) -> list[list[int]]:
    """The ranks of each hand in a pegging game, whose place here is its chance outcome."""
    return rank_choices(cards).tolist()  # type: ignore[no-any-return]


@functools.lru_cache(maxsize=128)
def _chances_of_hands(cards: int, pack: int) -> dict[int, float]:
    left = [size(pack & cards_of_rank(rank)) for rank in range(len(RANKS))]
    chances = {}
    for outcome, ranks in enumerate(_hands(cards)):
        if ways := math.prod(math.comb(left[rank], held) for rank, held in Counter(ranks).items()):
            chances[outcome] = ways / math.comb(size(pack), cards)
    return chances


def _lots(rules: Rules) -> list[int]:
    """How many cards go to each seat, and then to the crib if it takes any."""
    return [rules.dealt] * rules.players + [1] * rules.dealt_to_crib


class CribbageState(pyspiel.State):  # type: ignore[misc]
    """A position. Its `observation_tensor` is what this package's agents take."""

    def __init__(self, game: CribbageGame) -> None:
        super().__init__(game)
        self.rules = rules = game.rules
        self.earlier: tuple[tuple[str, ...], ...] = ()  # each finished deal, from `describe_show`
        self.has_dealer = rules.pegging_only
        self._clear(dealer=1, needs=rules.target)

    def _clear(self, dealer: int, needs: Any) -> None:
        """Make ready for a deal. Its cards stay out of the record until all are dealt."""
        self.records = records = blank_games(1, self.rules)
        records["need"], records["starter"] = needs, NO_CARD
        records["dealer"], records["turn"] = dealer, (dealer + 1) % self.rules.players
        self.dealt: tuple[int, ...] = ()
        self._player, self._moves = _CHANCE, 0  # made in this deal, by players and by chance

    def current_player(self) -> int:
        return self._player

    def is_terminal(self) -> bool:
        return self._player == _TERMINAL

    def returns(self) -> list[float]:
        """The margin in a pegging game; otherwise 1 for a win, which the losing sides share."""
        paid = np.zeros(self.rules.players)
        if self.is_terminal():
            _pay(self.records, paid)
        return paid.tolist()

    def _legal_actions(self, player: int) -> list[int]:
        return legal_actions(self.records[0])

    def _chances(self) -> dict[int, float]:
        pack = DECK ^ card_set(self.dealt)
        if self.rules.pegging_only:
            return _chances_of_hands(self.rules.dealt, pack)
        outcomes = cards_in(pack) if self.has_dealer else range(self.rules.players)
        return dict.fromkeys(outcomes, 1 / len(outcomes))

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self._chances().items())

    def _apply_action(self, action: int) -> None:
        if self._player != _CHANCE:
            if not _move(self.records, action, rulebook(self.rules.name)):
                raise IllegalMove(why_illegal(self.records[0], action))
        elif action not in self._chances():
            raise IllegalMove(f"{action} is not a chance outcome here.")
        elif not self.has_dealer:
            self.has_dealer = True
            self._clear(action, self.rules.target)
            return
        elif self.records["hand"].any():
            _turn_up(self.records, action)
        else:
            self._deal(action)
        self._moves += 1
        if len(self.dealt) == sum(_lots(self.rules)):
            self._player = _next_player(self.records)
        if self._player == _CHANCE and self.records["turn"][0] == NOBODY:
            record = self.records[0]
            self.earlier += (describe_show(record),)
            self._clear((record["dealer"] + 1) % self.rules.players, record["need"])

    def _deal(self, outcome: int) -> None:
        rules, records = self.rules, self.records
        if rules.pegging_only:
            for rank in _hands(rules.dealt)[outcome]:
                self.dealt += (lowest(cards_of_rank(rank) & ~card_set(self.dealt)),)
        else:
            self.dealt += (outcome,)
        if len(self.dealt) == sum(_lots(rules)):
            for taker, cards in enumerate(_lots(rules)):
                field = "hand" if taker < rules.players else "thrown"
                records[field][0, taker] = card_set(self.dealt[taker * rules.dealt :][:cards])
            if rules.pegging_only:
                records["kept"] = records["hand"]

    def _action_to_string(self, player: int, action: int) -> str:
        rules = self.rules
        if player == _CHANCE and rules.pegging_only:
            return "Deal " + " ".join(RANKS[rank] for rank in _hands(rules.dealt)[action])
        if player == _CHANCE:
            return f"Deal {NAMES[action]}" if self.has_dealer else f"Seat {action} deals first"
        if action >= FIRST_DISCARD:
            return f"Throw {SPLITS[action - FIRST_DISCARD]}"
        verb = "Throw" if rules.thrown == 1 and self.records["starter"][0] == NO_CARD else "Lay"
        return f"{verb} {RANKS[rank_of(action)] if rules.pegging_only else NAMES[action]}"

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> CribbageState:
        """A state whose history, too, holds none of the true hidden cards."""
        if self._player < 0:
            raise CribError("only a state in which a player is to move can be resampled.")
        view = Game.from_records(copied(self.records), self.rules).view(player)
        sample = determinize(view, int(sampler() * 2**53)).records[0]
        history = self.history()
        public = len(view.played) + (view.starter is not None)  # the moves since the discards
        before, since = history[: len(history) - self._moves], history[len(history) - public :]
        state: CribbageState = self.get_game().new_initial_state()
        for action in [*before, *_deal_and_discards(sample, self.rules), *since]:
            state.apply_action(action)
        return state

    def __str__(self) -> str:
        return Watcher(self.rules, recalls=True, public=True, private=ALL).string_from(self, 0)


def _deal_and_discards(record: Any, rules: Rules) -> list[int]:
    """The actions that would deal a game's cards, and make the discards that it has had."""
    if rules.pegging_only:
        return [ranks_index(cards) for cards in record["kept"].tolist()]
    seats, thrown = range(rules.players), record["thrown"].tolist()
    hands = [cards_in(record["hand"][seat] | record["kept"][seat] | thrown[seat]) for seat in seats]
    to_crib = cards_in(sum(thrown[rules.players :]))
    in_turn = [(record["dealer"] + 1 + place) % rules.players for place in seats]
    throws = [
        discard_action(hands[seat], cards_in(thrown[seat])) for seat in in_turn if thrown[seat]
    ]
    return [*(card for hand in hands for card in hand), *to_crib, *throws]


@functools.cache
def _rules(rules: str, target: int, players: int) -> Rules:
    # OpenSpiel fills in the default target, even for a game that takes none.
    return Rules(rules, None if target == USUAL_TARGET else target, players)


class CribbageGame(pyspiel.Game):  # type: ignore[misc]
    """Its parameters are `rules` (a name), `target` and `players`."""

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        rules = _rules(**_PARAMETERS | (params or {}))
        most = float(_MOST_FOR_A_CARD * rules.kept if rules.pegging_only else 1)
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=len(_hands(rules.dealt) if rules.pegging_only else NAMES),
            num_players=rules.players,
            min_utility=-most,
            max_utility=most,
            utility_sum=0.0,
            max_game_length=_most_deals(rules) * rules.players * (rules.kept + bool(rules.thrown)),
        )
        super().__init__(_TYPE, info, params or {})

    @property
    def rules(self) -> Rules:
        return _rules(**_PARAMETERS | self.get_parameters())

    def new_initial_state(self) -> CribbageState:
        return CribbageState(self)

    def max_chance_nodes_in_history(self) -> int:
        rules = self.rules
        return 2 if rules.pegging_only else 1 + (sum(_lots(rules)) + 1) * _most_deals(rules)

    def make_py_observer(self, kind: Any = None, params: Any = None) -> Watcher:
        """`kind` is an `IIGObservationType`, all of whose parts are honoured."""
        if isinstance(kind, dict):  # as OpenSpiel calls it when it asks for the default
            kind, params = None, kind
        if params:
            raise CribError(f"the observers take no parameters, but were given {params}.")
        kind = kind or pyspiel.IIGObservationType(perfect_recall=False)
        return Watcher(self.rules, kind.perfect_recall, kind.public_info, kind.private_info.name)


def _most_deals(rules: Rules) -> int:
    """Each deal scores, if only for the last card."""
    return 1 if rules.pegging_only else rules.sides * rules.target


pyspiel.register_game(_TYPE, CribbageGame)
