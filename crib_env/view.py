"""One seat's view of a game, as Python values."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from crib_env.cards import (
    ACTIONS,
    FIRST_DISCARD,
    NAMES,
    Card,
    Cards,
    card_names,
    card_set,
    cards_in,
    parse_card,
    parse_cards,
)
from crib_env.engine.hidden import ME, OPPONENT, complete_decision
from crib_env.engine.jit import Array, Record
from crib_env.engine.play import GAME, NO_CARD, NOBODY, fitting
from crib_env.engine.scoring import pips
from crib_env.errors import BadCard, CribError, whole_number
from crib_env.rules import Rules, RulesLike, as_rules


def legal_actions(game: Record) -> list[int]:
    """For the seat to move in a game, or in its own view."""
    if game["turn"] == NOBODY:
        return []
    if game["starter"] == NO_CARD:
        return list(range(FIRST_DISCARD, ACTIONS))
    return list(cards_in(game["hand"][game["turn"]] & fitting(game["count"])))


def why_illegal(game: Record, action: int) -> str:
    if not 0 <= action < ACTIONS:
        return f"actions run from 0 to {ACTIONS - 1}, and {action} is not one."
    if game["turn"] == NOBODY:
        return "the game is over."
    if game["starter"] == NO_CARD:
        return f"{NAMES[action]} cannot be laid yet: discard first (actions 52 to 66)."
    count, legal = int(game["count"]), f"Legal cards: {card_names(legal_actions(game))}."
    if action >= FIRST_DISCARD:
        return f"the discards are over. {legal}"
    if action not in cards_in(game["hand"][game["turn"]]):
        return f"{NAMES[action]} is not in the hand. {legal}"
    return (
        f"{NAMES[action]} would take the count from {count} to {count + pips(action >> 2)}. {legal}"
    )


def needs_at(scores: Any, rules: Rules) -> tuple[int, int]:
    """The points that two players need, from scores at which a game can still be going on."""
    try:
        first, second = (whole_number("a score", each, 0, rules.target - 1) for each in scores)
    except CribError:
        raise
    except (TypeError, ValueError):
        raise CribError(f"scores must be two numbers, not {scores!r}.") from None
    return rules.target - first, rules.target - second


class View:
    """All that one seat knows in this deal, and nothing else. Scores are (own, opponent's)."""

    def __init__(self, record: Record, rules: Rules, seat: int = 0) -> None:
        self.records: Array = np.frombuffer(bytearray(record.tobytes()), GAME)  # a batch of one
        self.rules, self.seat = rules, seat

    @classmethod
    def of(
        cls,
        hand: Cards,
        *,
        dealer: bool,
        scores: tuple[int, int] = (0, 0),
        discards: Cards = (),
        starter: Cards | None = None,
        played: Cards = (),
        mine: list[bool] | tuple[bool, ...] = (),
        rules: RulesLike = "standard",
    ) -> "View":
        """A decision from its parts, which are as in the bot protocol."""
        rules = as_rules(rules)
        held, thrown, laid = parse_cards(hand), parse_cards(discards), parse_cards(played)
        cut = () if starter is None else (parse_card(starter),)
        parse_cards([*held, *thrown, *laid, *cut])
        if len(laid) > 7 or len(mine) != len(laid):
            raise BadCard("give at most 7 played cards, and say for each who laid it.")
        records = np.zeros(1, GAME)
        view = records[0]
        view["hand"][ME], view["thrown"][ME] = card_set(held), card_set(thrown)
        view["need"], view["dealer"] = needs_at(scores, rules), ME if dealer else OPPONENT
        view["starter"], view["laid"] = cut[0] if cut else NO_CARD, len(laid)
        view["played"][: len(laid)] = laid
        view["laid_by"][: len(laid)] = [ME if own else OPPONENT for own in mine]
        if not complete_decision(records):
            raise CribError(
                "no deal leads to that decision. It needs six cards, or else a starter, two "
                "discards, and four cards held or laid in turn, with the next move yours."
            )
        return cls(view, rules)

    @classmethod
    def from_json(cls, view: Mapping[str, Any], rules: Rules) -> "View":
        keys = "hand", "dealer", "scores", "discards", "starter", "played", "mine"
        return cls.of(**{key: view[key] for key in keys}, rules=rules)

    def as_json(self) -> dict[str, Any]:
        return views_as_json(self.records, self.rules)[0]

    @property
    def hand(self) -> tuple[Card, ...]:
        return cards_in(self.records["hand"][0, ME])

    @property
    def discards(self) -> tuple[Card, ...]:
        return cards_in(self.records["thrown"][0, ME])

    @property
    def starter(self) -> Card | None:
        starter = int(self.records["starter"][0])
        return None if starter == NO_CARD else starter

    @property
    def played(self) -> tuple[Card, ...]:
        return tuple(self.records["played"][0, : self.records["laid"][0]].tolist())

    @property
    def mine(self) -> tuple[bool, ...]:
        """For each card played, whether this seat laid it."""
        return tuple((self.records["laid_by"][0, : self.records["laid"][0]] == ME).tolist())

    @property
    def pile(self) -> tuple[Card, ...]:
        return self.played[self.records["pile_start"][0] :]

    @property
    def count(self) -> int:
        return int(self.records["count"][0])

    @property
    def scores(self) -> tuple[int, int]:
        own, theirs = self.records["need"][0].tolist()
        return self.rules.target - own, self.rules.target - theirs

    @property
    def dealer(self) -> bool:
        return bool(self.records["dealer"][0] == ME)

    @property
    def to_move(self) -> bool:
        return bool(self.records["turn"][0] == ME)

    def legal_actions(self) -> list[int]:
        return legal_actions(self.records[0]) if self.to_move else []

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


def views_as_json(views: Array, rules: Rules) -> list[dict[str, Any]]:
    """Views as the bot protocol gives them."""
    columns = [views["hand"][:, ME], views["thrown"][:, ME], rules.target - views["need"]]
    columns += [views[name] for name in ("played", "laid_by", "laid", "pile_start", "count")]
    columns += [views["starter"], views["dealer"] == ME, views["turn"] == ME]
    found = []
    for row in zip(*(column.tolist() for column in columns), strict=True):
        hand, thrown, scores, cards, seats, laid, pile_start, count, starter, dealer, moves = row
        played = [NAMES[card] for card in cards[:laid]]
        found.append(
            {
                "scores": scores,
                "dealer": dealer,
                "hand": [NAMES[card] for card in cards_in(hand)],
                "discards": [NAMES[card] for card in cards_in(thrown)],
                "starter": None if starter == NO_CARD else NAMES[starter],
                "played": played,
                "mine": [seat == ME for seat in seats[:laid]],
                "pile": played[pile_start:],
                "count": count,
                "legal": [NAMES[card] for card in cards_in(hand & fitting(count) if moves else 0)],
            }
        )
    return found
