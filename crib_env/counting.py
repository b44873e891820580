"""Counts, itemised and said aloud."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from crib_env.cards import JACK, Card, card_names
from crib_env.engine.bits import rank_of, size, suit_of
from crib_env.engine.jit import Array, kernel
from crib_env.engine.scoring import (
    combination_points,
    count_points,
    flush_points,
    hand_points,
    nobs_points,
    onto,
    pips,
    rulebook,
    run_length,
    set_length,
)
from crib_env.errors import BadCard, CribError, true_or_false
from crib_env.notation import Cards, parse_card, parse_cards
from crib_env.rules import MAX_COUNT, RulesLike, as_rules

_UNITS = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
NUMBERS = f"{_UNITS} {_TEENS}".split() + [f"twenty-{unit}" for unit in _UNITS.split()[1:]]
MAX_PILE = 13  # cards: all the aces, twos and threes, and a four
NO_STARTER = 15  # as a rank it joins no set or run, and as a suit no flush
_SETS = {2: "pair", 3: "three of a kind", 4: "four of a kind"}


def listed(parts: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


class Item(NamedTuple):
    """One combination that scores."""

    kind: str  # fifteen, thirty-one, pair, three of a kind, four of a kind, run, flush or nobs
    points: int
    cards: tuple[Card, ...]

    @property
    def name(self) -> str:
        """As it is said, such as "a run of four"."""
        run = f"a run of {NUMBERS[len(self.cards)]}"
        names = {"pair": "a pair", "run": run, "flush": "a flush", "nobs": "his nobs"}
        return names.get(self.kind, self.kind)

    def aloud(self, total: int) -> str:
        """With the running total, such as "fifteen four" or "a pair is six"."""
        link = {"fifteen": " ", "thirty-one": " for "}.get(self.kind, " is ")
        return self.name + link + NUMBERS[total]


class Count(NamedTuple):
    """Points, and what makes them. As text, it is the count said aloud."""

    points: int
    items: tuple[Item, ...]

    def aloud(self) -> list[str]:
        """Each item, said with the running total."""
        totals = itertools.accumulate(item.points for item in self.items)
        return [item.aloud(total) for item, total in zip(self.items, totals, strict=True)]

    def without_suits(self) -> Count:
        """With any flush and nobs left out."""
        return _count([item for item in self.items if item.kind not in ("flush", "nobs")])

    def __str__(self) -> str:
        said = self.aloud()
        if len(said) > 1 and self.items[-1].kind != "fifteen":
            said[-1] = "and " + said[-1]
        return ", ".join(said) or "no score"


def _count(items: list[Item]) -> Count:
    return Count(sum(item.points for item in items), tuple(item for item in items if item.points))


def _show_book(rules: RulesLike) -> Array:
    rules = as_rules(rules)
    rules.require_full_game("counting a hand")
    return rulebook(rules.name)


@kernel
def _itemise(cards: Array, crib: bool, books: Array) -> Any:
    """For a hand's four cards and then the starter, or for the four alone."""
    ranks, points, hand = np.full(5, NO_STARTER), np.zeros((3, 32), np.int64), 0
    for place in range(len(cards)):
        ranks[place] = rank_of(cards[place])
        hand |= (place < 4) << cards[place]
    for chosen in range(1, 1 << len(cards)):
        fifteen, of_a_rank, run = combination_points(ranks, chosen, books[0])
        points[0, chosen], points[1, chosen], points[2, chosen] = fifteen, of_a_rank, run
    if len(cards) == 4:
        return points, flush_points(hand, NO_STARTER, crib, books[0]), 0
    suit = suit_of(cards[4])
    return points, flush_points(hand, suit, crib, books[0]), nobs_points(hand, suit)


def _show(cards: tuple[Card, ...], crib: bool, rules: RulesLike) -> Count:
    points, flush, nobs = _itemise(np.array(cards), crib, _show_book(rules))
    items = []
    for combination, chosen in np.argwhere(points).tolist():
        used = tuple(card for place, card in enumerate(cards) if chosen >> place & 1)
        kind = ("fifteen", _SETS.get(len(used), ""), "run")[combination]
        items.append(Item(kind, int(points[combination, chosen]), used))
    jack = 4 * JACK + suit_of(cards[-1])
    return _count([*items, Item("flush", flush, cards[:flush]), Item("nobs", nobs, (jack,))])


def score_hand(
    hand: Cards, starter: Cards, crib: bool = False, rules: RulesLike = "standard"
) -> Count:
    """The show of four cards with the starter."""
    five = parse_cards([*parse_cards(hand, 4), parse_card(starter)])
    return _show(five, true_or_false("crib", crib), rules)


def score_keep(hand: Cards, rules: RulesLike = "standard") -> Count:
    """What four cards hold before the starter is turned up."""
    return _show(parse_cards(hand, 4), False, rules)


def score_play(pile: Cards, rules: RulesLike = "standard") -> Count:
    """What the last card laid on a pile scores, the go aside."""
    cards = parse_cards(pile)
    if not 1 <= len(cards) <= MAX_PILE:
        raise BadCard(f"a pile has from 1 to {MAX_PILE} cards, not {len(cards)}.")
    ranks = count = 0
    for card in cards:
        ranks, count = onto(ranks, rank_of(card)), count + pips(rank_of(card))
    if count > MAX_COUNT:
        raise BadCard(f"{card_names(cards)} counts {count}, and a pile may not pass 31.")
    alike, run = set_length(ranks), run_length(ranks)
    sets = rulebook(as_rules(rules).name)["sets"][0]
    return _count(
        [
            Item("fifteen" if count == 15 else "thirty-one", count_points(count), cards),
            Item(_SETS.get(alike, ""), int(sets[alike]), cards[-alike:]),
            Item("run", run, cards[-run:]),
        ]
    )


@kernel
def _score_all(hands: Array, starters: Array, crib: bool, books: Array, points: Array) -> int:
    """Returns the first row that repeats a card, or -1."""
    for row in range(len(hands)):
        hand = 0
        for place in range(4):
            hand |= 1 << hands[row, place]
        if size(hand | 1 << starters[row]) != 5:
            return row
        points[row] = hand_points(hand, starters[row], crib, books[0])
    return -1


def _card_ids(name: str, cards: Any) -> Array:
    try:
        ids = np.asarray(cards)
    except ValueError:
        raise CribError(f"{name} must be a rectangular array of card ids.") from None
    if ids.size and (ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() > 51):
        raise BadCard(f"{name} must hold card ids, which are whole numbers from 0 to 51.")
    return ids.astype(np.int8, order="C")


def score_hands(
    hands: Any, starters: Any, crib: bool = False, rules: RulesLike = "standard"
) -> Array:
    """The points of many hands at once, from card ids of the shapes (N, 4) and (N,)."""
    hands, starters = _card_ids("hands", hands), _card_ids("starters", starters)
    if starters.ndim != 1 or hands.shape != (len(starters), 4):
        shapes = f"{hands.shape} and {starters.shape}"
        raise CribError(f"hands and starters must have the shapes (N, 4) and (N,), not {shapes}.")
    points = np.empty(len(hands), np.int64)
    row = _score_all(hands, starters, true_or_false("crib", crib), _show_book(rules), points)
    if row >= 0:
        raise BadCard(f"row {row} holds a card twice: {card_names([*hands[row], starters[row]])}.")
    return points
