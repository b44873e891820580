"""One game, with exact cards and checked moves."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from crib_env.cards import Card, card_names, card_set, cards_in
from crib_env.engine.arrays import copied, discarding
from crib_env.engine.dealing import deal_if_due, is_fresh, stack_deck
from crib_env.engine.hidden import views_of
from crib_env.engine.jit import Array, kernel
from crib_env.engine.play import action_moving, cards_moved, forfeit, is_legal, move, step_stacked
from crib_env.engine.scoring import rulebook
from crib_env.engine.table import NO_CARD, NOBODY, crib_of, is_over, winner_of
from crib_env.errors import IllegalMove, whole_number
from crib_env.events import Event, deal_event, forfeit_event, move_events
from crib_env.legality import as_action, legal_actions, why_illegal
from crib_env.notation import Cards, parse_card, parse_cards
from crib_env.opening import NO_DEALS, Deals, Opening, as_seed
from crib_env.rules import Rules, RulesLike, as_rules
from crib_env.view import View

FORFEIT = -1  # in a game's history
_ONLY_ROW = np.zeros(1, np.int64)


def player_names(players: int) -> tuple[str, ...]:
    """The seats' names in the environments."""
    return tuple(f"player_{seat}" for seat in range(players))


class Undone(NamedTuple):
    """A move that was taken back."""

    move: int  # its number in the game, from 1
    cards: tuple[Card, ...]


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


@kernel
def _winner(games: Array) -> int:
    return winner_of(games[0])


@kernel
def _deal_on(games: Array, deals: Array) -> None:
    deal_if_due(games[0])
    stack_deck(games[0], deals)


class Game:
    """A game between seats 0, 1 and so on. It knows every card, so give agents a `view` instead.

    Args:
        seed: Fixes the cut and the cards of every deal. By default it is drawn at random.
        dealer: The first dealer's seat. By default the players cut for it.
        scores: Each side's at the start.
        deals: The first deals, each as every seat's cards, then with three players the card dealt
            to the crib, then the starter if there is one. Later deals come from the seed.
        rules: A `Rules`, or the name of one.
        players: 2, 3 or 4, if the rules do not say.

    Attributes:
        history: The actions so far, with -1 for a forfeit.
        undone: The moves that `undo` has taken back, each as its number and its cards.
    """

    def __init__(
        self,
        seed: int | None = None,
        dealer: int | None = None,
        scores: Sequence[int] | None = None,
        deals: Deals | None = (),
        rules: RulesLike = "standard",
        players: int | None = None,
    ) -> None:
        rules = as_rules(rules, players)
        opening = Opening.of(rules, dealer, scores, deals)
        self._begin(opening.start(np.array([as_seed(seed)])), rules, opening.deals)

    @classmethod
    def from_records(cls, records: Array, rules: Rules, deals: Array = NO_DEALS) -> Game:
        """Around an engine array of one game. Its history begins here."""
        game = cls.__new__(cls)
        game._begin(records, rules, deals)
        return game

    def _begin(self, records: Array, rules: Rules, deals: Array) -> None:
        self.rules, self.records, self.fixed_deals = rules, records, deals
        self.history: list[int] = []
        self.undone: tuple[Undone, ...] = ()
        self._first = copied(records)
        self._log: tuple[Game, list[Event]] | None = None

    def step(self, action: int) -> None:
        """Make a move. An illegal one raises, and leaves the game as it was."""
        self._apply(as_action(action))

    def _apply(self, action: int) -> None:
        if not _try_step(self.records, action, rulebook(self.rules.name), self.fixed_deals):
            self._movers_hand()
            raise IllegalMove(why_illegal(self.records[0], action))
        self.history.append(action)

    def follow(self, records: Array, action: int | None) -> None:
        """Catch up with a move, or a forfeit, that an environment made on its own copy."""
        self.records = copied(records)
        self.history.append(FORFEIT if action is None else action)

    def discard(self, cards: Cards) -> None:
        """Put the mover's cards in the crib: two, or one with three or four players."""
        hand = self._movers_hand()
        self.rules.require_full_game("a discard")
        if not self.discarding:
            raise IllegalMove("the discards are over.")
        thrown = parse_cards(cards, self.rules.thrown, among=hand)
        if missing := [card for card in thrown if card not in hand]:
            raise IllegalMove(f"{card_names(missing[:1])} is not in the hand: {card_names(hand)}.")
        self._apply(action_moving(self.records[0], card_set(thrown)))

    def play(self, card: Cards) -> None:
        """Lay one of the mover's cards. Its rank alone will do."""
        chosen = parse_card(card, among=self._movers_hand(), any_suit=True)
        if self.discarding:
            raise IllegalMove(f"{card_names([chosen])} cannot be laid yet: discard first.")
        self._apply(action_moving(self.records[0], card_set([chosen])))

    def forfeit(self) -> None:
        """The seat to move gives up, and the other side pegs out: of two, the one that is ahead."""
        self._movers_hand()
        self._apply(FORFEIT)

    def undo(self, to: int | None = None) -> None:
        """Keep only the first `to` moves; by default, all but the last. `undone` remembers it."""
        if not self.history:
            raise IllegalMove("there is no move to take back.")
        last = len(self.history) - 1
        to = last if to is None else whole_number("the moves to keep", to, 0, last)
        earlier, action = next(itertools.islice(self.replay(), to, None))
        moved = 0 if action == FORFEIT else cards_moved(earlier.records[0], action)
        self.records, self.history, self._log = earlier.records, earlier.history, None
        self.undone += (Undone(to + 1, cards_in(moved)),)

    @property
    def awaits_deal(self) -> bool:
        """Whether it stopped between deals, as an episode of one deal or a seedless record does."""
        return self.turn is None and not is_over(self.records[0])

    def deal_on(self) -> None:
        """Carry on with a game that `awaits_deal`. Any other is left as it is."""
        if self.awaits_deal:
            _deal_on(self.records, self.fixed_deals)
            self._log = None

    def _movers_hand(self) -> tuple[Card, ...]:
        if self.turn is None:
            awaits = "this deal is over. Call deal_on() for another."
            raise IllegalMove(awaits if self.awaits_deal else "the game is over.")
        return self.hands[self.turn]

    def legal_actions(self) -> list[int]:
        """Those of the seat to move, in order."""
        return legal_actions(self.records)

    def view(self, seat: int) -> View:
        """All that a seat knows."""
        seat = whole_number("seat", seat, 0, self.rules.players - 1)
        return View(views_of(self.records, _ONLY_ROW, seat), self.rules, seat)

    def copy(self) -> Game:
        """A game that goes its own way from here."""
        twin = Game.__new__(Game)
        twin.__dict__.update(self.__dict__)
        twin.records, twin.history, twin._log = copied(self.records), self.history.copy(), None
        return twin

    __copy__ = copy

    def rewound(self) -> Game:
        """This game as it stood before the first move of its history."""
        return Game.from_records(copied(self._first), self.rules, self.fixed_deals)

    def replay(self) -> Iterator[tuple[Game, int]]:
        """Each earlier position, with the action that was taken in it."""
        game = self.rewound()
        for action in self.history:
            yield game.copy(), action
            game._apply(action)

    @property
    def events(self) -> list[Event]:
        """Everything that has happened, hidden cards included. Worked out only when asked for."""
        if self._log is None:
            first = self._first[0]
            self._log = self.rewound(), [deal_event(first)] if is_fresh(first) else []
        shadow, log = self._log
        for action in self.history[len(shadow.history) :]:
            before, after = copied(shadow.records), copied(shadow.records)
            shadow._apply(action)
            if action == FORFEIT:
                log.append(forfeit_event(before[0], shadow.records[0]))
                continue
            _move(after, action, rulebook(self.rules.name))
            log += move_events(before[0], after[0], self.rules)
            if before["deal"] < shadow.records["deal"] <= self.records["deal"]:
                log.append(deal_event(shadow.records[0]))
        return log.copy()

    @property
    def turn(self) -> int | None:
        """The seat to move, or None once the game is over."""
        turn = int(self.records["turn"][0])
        return None if turn == NOBODY else turn

    @property
    def dealer(self) -> int:
        """The seat that dealt this deal."""
        return int(self.records["dealer"][0])

    @property
    def discarding(self) -> bool:
        """Whether the deal is at the discards."""
        return bool(discarding(self.records)[0])

    @property
    def scores(self) -> tuple[int, ...]:
        """Each side's. With four players, seats 0 and 2 are side 0."""
        return tuple([self.rules.target - need for need in self.records["need"][0].tolist()])

    @property
    def winner(self) -> int | None:
        """The side that has won. A pegging game is won by the higher score, and may be tied."""
        winner = _winner(self.records)
        return None if winner == NOBODY else winner

    @property
    def skunk(self) -> bool:
        """Whether a side has lost by 31 or more."""
        return bool(self.rules.skunked(self.scores))

    @property
    def hands(self) -> tuple[tuple[Card, ...], ...]:
        """The cards that each seat still holds."""
        return tuple(map(cards_in, self.records["hand"][0].tolist()))

    @property
    def crib(self) -> tuple[Card, ...]:
        """The cards in the crib so far."""
        return cards_in(crib_of(self.records[0]))

    @property
    def starter(self) -> Card | None:
        """None until it is turned up, and in a pegging game."""
        starter = int(self.records["starter"][0])
        return None if starter == NO_CARD else starter

    @property
    def pile(self) -> tuple[Card, ...]:
        """The cards that make up the count."""
        game = self.records[0]
        return tuple(game["played"][game["pile_start"] : game["laid"]].tolist())

    @property
    def count(self) -> int:
        """From 0 to 31."""
        return int(self.records["count"][0])

    def __repr__(self) -> str:
        return f"<Game {self.scores}, dealer {self.dealer}, turn {self.turn}, {self.rules}>"
