"""One seat's view of a game, as Python values."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from crib_env.cards import NAMES, Card, cards_in
from crib_env.decisions import decision, decision_from_json
from crib_env.engine.arrays import discarding
from crib_env.engine.hidden import ME
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import playable
from crib_env.engine.table import NO_CARD, game_dtype
from crib_env.errors import CribError
from crib_env.legality import legal_actions
from crib_env.notation import Cards
from crib_env.rules import Rules, RulesLike, as_rules


class View:
    """All that one seat knows in this deal, and nothing else.

    Seats and sides count from the observer's, which is 0, round to its left. In a pegging game
    the suits say nothing: the hand has the lowest, and the cards played have the highest.

    Args:
        record: One of the views that an agent's `choose` is given.
        rules: The rules of its game.
        seat: Where the observer really sits, which only `determinize` uses.
    """

    def __init__(self, record: Record, rules: RulesLike, seat: int = 0) -> None:
        self.rules, self.seat = as_rules(rules), seat
        dtype = game_dtype(self.rules)
        if len(raw := bytearray(record.tobytes())) != dtype.itemsize:
            raise CribError(f"that is not one view of {self.rules}.")
        self.records: Array = np.frombuffer(raw, dtype)  # a batch of one

    @classmethod
    def of(
        cls,
        hand: Cards,
        *,
        dealer: bool | None = None,
        scores: Sequence[int] | None = None,
        discards: Cards = (),
        starter: Cards | None = None,
        played: Cards = (),
        mine: Sequence[bool] | None = None,
        dealer_seat: int | None = None,
        laid_by: Sequence[int] | None = None,
        rules: RulesLike = "standard",
    ) -> View:
        """A decision from plain facts. One that no deal leads to is refused, with the cause.

        Args:
            hand: The cards that you still hold.
            dealer: Whether you dealt.
            scores: Each side's, yours first. By default zeros, or in a pegging game what the
                cards played have pegged.
            discards: What you put in the crib, once the starter is turned up.
            starter: None during the discards.
            played: Every card laid in this deal, in order.
            mine: For each of those, whether you laid it.
            dealer_seat: With three or four players, who dealt: 0 is you, and 1 is on your left.
            laid_by: With three or four players, the seat that laid each card.
            rules: The rules of the game.
        """
        rules = as_rules(rules)
        parts = hand, dealer, dealer_seat, scores, discards, starter, played, mine, laid_by
        return cls(decision(rules, *parts), rules)

    @classmethod
    def from_json(cls, view: Mapping[str, Any], rules: RulesLike = "standard") -> View:
        """A decision from the bot protocol, whose keys are those of `of`.

        `count`, `pile` and `legal` may be left out, and are refused if they contradict the rest.
        """
        return cls(decision_from_json(view, as_rules(rules)), rules)

    def as_json(self) -> dict[str, Any]:
        """This view as the bot protocol gives it."""
        return views_as_json(self.records, self.rules)[0]

    @property
    def hand(self) -> tuple[Card, ...]:
        """The cards that this seat still holds, sorted by id."""
        return cards_in(self.records["hand"][0, ME])

    @property
    def discards(self) -> tuple[Card, ...]:
        """What this seat put in the crib."""
        return cards_in(self.records["thrown"][0, ME])

    @property
    def discarding(self) -> bool:
        """Whether the deal is at the discards."""
        return bool(discarding(self.records)[0])

    @property
    def starter(self) -> Card | None:
        """None until it is turned up, and in a pegging game."""
        starter = int(self.records["starter"][0])
        return None if starter == NO_CARD else starter

    @property
    def played(self) -> tuple[Card, ...]:
        """Every card laid in this deal, in order."""
        return tuple(self.records["played"][0, : self.records["laid"][0]].tolist())

    @property
    def laid_by(self) -> tuple[int, ...]:
        """For each card played, the seat that laid it."""
        return tuple(self.records["laid_by"][0, : self.records["laid"][0]].tolist())

    @property
    def mine(self) -> tuple[bool, ...]:
        """For each card played, whether this seat laid it."""
        return tuple(seat == ME for seat in self.laid_by)

    @property
    def pile(self) -> tuple[Card, ...]:
        """The cards that make up the count."""
        return self.played[self.records["pile_start"][0] :]

    @property
    def count(self) -> int:
        """From 0 to 31."""
        return int(self.records["count"][0])

    @property
    def scores(self) -> tuple[int, ...]:
        """Each side's, this seat's first."""
        return tuple(self.rules.target - need for need in self.records["need"][0].tolist())

    @property
    def dealer_seat(self) -> int:
        """The seat that dealt."""
        return int(self.records["dealer"][0])

    @property
    def dealer(self) -> bool:
        """Whether this seat dealt."""
        return self.dealer_seat == ME

    @property
    def to_move(self) -> bool:
        """Whether it is this seat's turn."""
        return bool(self.records["turn"][0] == ME)

    def legal_actions(self) -> list[int]:
        """In order. There are none when it is another seat's turn."""
        return legal_actions(self.records) if self.to_move else []

    @functools.cached_property
    def key(self) -> bytes:
        """The information state: equal exactly when two views hold the same knowledge."""
        return self.records.tobytes()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and (self.key, self.rules) == (other.key, other.rules)

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return f"View({self.as_json()})"


@kernel
def _legal_cards(views: Array) -> Array:
    cards = np.zeros(len(views), np.int64)
    for row in range(len(views)):
        if views[row].turn == ME:
            cards[row] = playable(views[row], ME)
    return cards


def views_as_json(views: Array, rules: Rules) -> list[dict[str, Any]]:
    """Views as the bot protocol gives them."""
    columns = [views["hand"][:, ME], views["thrown"][:, ME], rules.target - views["need"]]
    columns += [views[name] for name in ("played", "laid_by", "laid", "pile_start", "count")]
    columns += [views["starter"], views["dealer"], _legal_cards(views)]
    found = []
    for row in zip(*(column.tolist() for column in columns), strict=True):
        hand, thrown, scores, cards, seats, laid, pile_start, count, starter, dealer, legal = row
        played = [NAMES[card] for card in cards[:laid]]
        found.append(
            {
                "scores": scores,
                "dealer": dealer == ME,
                "hand": [NAMES[card] for card in cards_in(hand)],
                "discards": [NAMES[card] for card in cards_in(thrown)],
                "starter": None if starter == NO_CARD else NAMES[starter],
                "played": played,
                "mine": [seat == ME for seat in seats[:laid]],
                "pile": played[pile_start:],
                "count": count,
                "legal": [NAMES[card] for card in cards_in(legal)],
            }
        )
        if rules.players > 2:
            found[-1] |= {"dealer_seat": dealer, "laid_by": seats[:laid]}
    return found
