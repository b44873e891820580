"""One game, with exact cards and checked moves."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crib_env.cards import (
    ACTIONS,
    Card,
    Cards,
    card_names,
    cards_in,
    discard_action,
    parse_card,
    parse_cards,
)
from crib_env.engine.arrays import copied
from crib_env.engine.hidden import views_of
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import (
    NO_CARD,
    NOBODY,
    forfeit,
    is_legal,
    move,
    step_stacked,
)
from crib_env.engine.scoring import rulebook
from crib_env.errors import IllegalMove, whole_number
from crib_env.events import Event, deal_event, move_events
from crib_env.opening import Deals, Opening, as_seed
from crib_env.rules import SKUNK, Rules, RulesLike, as_rules
from crib_env.view import View, legal_actions, why_illegal

PLAYERS = "player_0", "player_1"
FORFEIT = -1  # in a game's history
_ONLY_ROW = np.zeros(1, np.int64)
NO_DEALS = np.zeros((0, 3), np.int64)


@kernel
def _try_step(games: Array, action: int, books: Array, deals: Array) -> bool:
    if action == FORFEIT:
        forfeit(games[0])
    elif is_legal(games[0], action):
        step_stacked(games[0], action, books[0], deals)
    else:
        return False
    return True


@kernel
def _move(games: Array, action: int, books: Array) -> None:
    move(games[0], action, books[0])


def as_action(action: Any) -> int:
    return whole_number("an action", action, 0, ACTIONS - 1)


class Game:
    """A game between seats 0 and 1. It knows every card, so give agents a `view` instead.

    Without a `dealer`, the players cut for it. `deals` fixes the first deals, each as (seat 0's
    six, seat 1's six, starter); later ones come from the seed.
    """

    def __init__(
        self,
        seed: int | None = None,
        dealer: int | None = None,
        scores: tuple[int, int] = (0, 0),
        deals: Deals | None = (),
        rules: RulesLike = "standard",
    ) -> None:
        rules = as_rules(rules)
        opening = Opening.of(rules, dealer, scores, deals)
        self._begin(opening.start(np.array([as_seed(seed)])), rules, opening.deals)

    @classmethod
    def from_records(cls, records: Array, rules: Rules, deals: Array = NO_DEALS) -> "Game":
        """Around an engine array of one game. Its history begins here."""
        game = cls.__new__(cls)
        game._begin(records, rules, deals)
        return game

    def _begin(self, records: Array, rules: Rules, deals: Array) -> None:
        self.rules, self.records, self.fixed_deals = rules, records, deals
        self.history: list[int] = []  # the actions so far
        self._first = copied(records)
        self._log: tuple[Game, list[Event]] | None = None

    def step(self, action: int) -> None:
        """Make a move. An illegal one raises, and leaves the game as it was."""
        self._apply(as_action(action))

    def _apply(self, action: int) -> None:
        if not _try_step(self.records, action, rulebook(self.rules.name), self.fixed_deals):
            raise IllegalMove(why_illegal(self.records[0], action))
        self.history.append(action)

    def follow(self, records: Array, action: int | None) -> None:
        """Catch up with a move, or a forfeit, that an environment made on its own copy."""
        self.records = copied(records)
        self.history.append(FORFEIT if action is None else action)

    def discard(self, cards: Cards) -> None:
        hand = self._movers_hand()
        if self.starter is not None:
            raise IllegalMove(why_illegal(self.records[0], ACTIONS - 1))
        thrown = parse_cards(cards, 2, among=hand)
        if missing := [card for card in thrown if card not in hand]:
            raise IllegalMove(f"{card_names(missing[:1])} is not in the hand: {card_names(hand)}.")
        self._apply(discard_action(hand, thrown))

    def play(self, card: Cards) -> None:
        self._apply(parse_card(card, among=self._movers_hand()))

    def forfeit(self) -> None:
        """The seat to move gives up, and the other pegs out."""
        self._movers_hand()
        self._apply(FORFEIT)

    def _movers_hand(self) -> tuple[Card, ...]:
        if self.turn is None:
            raise IllegalMove("the game is over.")
        return self.hands[self.turn]

    def legal_actions(self) -> list[int]:
        return legal_actions(self.records[0])

    def view(self, seat: int) -> View:
        seat = whole_number("seat", seat, 0, 1)
        return View(views_of(self.records, _ONLY_ROW, seat)[0], self.rules, seat)

    def copy(self) -> "Game":
        twin = Game.__new__(Game)
        twin.__dict__.update(self.__dict__)
        twin.records, twin.history, twin._log = copied(self.records), self.history.copy(), None
        return twin

    __copy__ = copy

    def rewound(self) -> "Game":
        """This game as it stood before the first move of its history."""
        return Game.from_records(copied(self._first), self.rules, self.fixed_deals)

    def replay(self) -> Iterator[tuple["Game", int]]:
        """Each earlier position, with the action that was taken in it."""
        game = self.rewound()
        for action in self.history:
            yield game.copy(), action
            game._apply(action)

    @property
    def events(self) -> list[Event]:
        """Everything that has happened, hidden cards included. Worked out only when asked for."""
        if self._log is None:
            fresh = not self._first["thrown"].any()
            self._log = self.rewound(), [deal_event(self._first[0])] if fresh else []
        shadow, events = self._log
        for action in self.history[len(shadow.history) :]:
            before, after = copied(shadow.records), copied(shadow.records)
            shadow._apply(action)
            if action == FORFEIT:
                winner = 1 - int(before["turn"][0])
                events.append(
                    Event("forfeit", winner, (), int(before["need"][0, winner]), "a forfeit")
                )
                continue
            _move(after, action, rulebook(self.rules.name))
            events += move_events(before[0], after[0], self.rules)
            if before["deal"] < shadow.records["deal"] <= self.records["deal"]:
                events.append(deal_event(shadow.records[0]))
        return events.copy()

    @property
    def turn(self) -> int | None:
        turn = int(self.records["turn"][0])
        return None if turn == NOBODY else turn

    @property
    def dealer(self) -> int:
        return int(self.records["dealer"][0])

    @property
    def scores(self) -> tuple[int, int]:
        first, second = self.records["need"][0].tolist()
        return self.rules.target - first, self.rules.target - second

    @property
    def winner(self) -> int | None:
        scores = self.scores
        return scores.index(self.rules.target) if self.rules.target in scores else None

    @property
    def skunk(self) -> bool:
        return self.winner is not None and self.rules.target - min(self.scores) >= SKUNK

    @property
    def hands(self) -> tuple[tuple[Card, ...], tuple[Card, ...]]:
        """The cards that each seat still holds."""
        first, second = self.records["hand"][0].tolist()
        return cards_in(first), cards_in(second)

    @property
    def crib(self) -> tuple[Card, ...]:
        return cards_in(self.records["thrown"].sum())

    @property
    def starter(self) -> Card | None:
        starter = int(self.records["starter"][0])
        return None if starter == NO_CARD else starter

    @property
    def pile(self) -> tuple[Card, ...]:
        return self.view(0).pile

    @property
    def count(self) -> int:
        return int(self.records["count"][0])

    def __repr__(self) -> str:
        return f"<Game {self.scores}, dealer {self.dealer}, turn {self.turn}, {self.rules}>"
