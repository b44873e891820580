"""Counts, itemised and said aloud."""

from typing import Any, NamedTuple

import numpy as np

from crib_env.cards import JACK, Card, card_names, card_set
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
from crib_env.errors import BadCard, CribError
from crib_env.notation import Cards, parse_card, parse_cards
from crib_env.rules import MAX_COUNT, RulesLike, as_rules

_UNITS = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
NUMBERS = f"{_UNITS} {_TEENS}".split() + [f"twenty-{unit}" for unit in _UNITS.split()[1:]]
MAX_PILE = 13  # cards: all the aces, twos and threes, and a four
_SETS = {2: "pair", 3: "three of a kind", 4: "four of a kind"}


class Item(NamedTuple):
    kind: str  # fifteen, thirty-one, pair, three of a kind, four of a kind, run, flush or nobs
    points: int
    cards: tuple[Card, ...]

    def aloud(self, total: int) -> str:
        if self.kind == "fifteen":
            return f"fifteen {NUMBERS[total]}"
        if self.kind == "thirty-one":
            return f"thirty-one for {NUMBERS[total]}"
        run = f"a run of {NUMBERS[len(self.cards)]}"
        names = {"pair": "a pair", "run": run, "flush": "a flush", "nobs": "his nobs"}
        return f"{names.get(self.kind, self.kind)} is {NUMBERS[total]}"


class Count(NamedTuple):
    points: int
    items: tuple[Item, ...]

    def __str__(self) -> str:
        total, said = 0, []
        for item in self.items:
            total += item.points
            said.append(item.aloud(total))
        if len(said) > 1 and self.items[-1].kind != "fifteen":
            said[-1] = "and " + said[-1]
        return ", ".join(said) or "no score"


def _count(items: list[Item]) -> Count:
    return Count(sum(item.points for item in items), tuple(item for item in items if item.points))


@kernel
def _itemise(ranks: Array, hand: int, starter: Card, crib: bool, books: Array) -> Any:
    points = np.zeros((3, 32), np.int64)
    for chosen in range(1, 32):
        fifteen, of_a_rank, run = combination_points(ranks, chosen, books[0])
        points[0, chosen], points[1, chosen], points[2, chosen] = fifteen, of_a_rank, run
    return (
        points,
        flush_points(hand, suit_of(starter), crib, books[0]),
        nobs_points(hand, suit_of(starter)),
    )


def score_hand(
    hand: Cards, starter: Cards, crib: bool = False, rules: RulesLike = "standard"
) -> Count:
    """The show of four cards with the starter."""
    five = parse_cards([*parse_cards(hand, 4), parse_card(starter)])
    books = rulebook(as_rules(rules).name)
    points, flush, nobs = _itemise(
        rank_of(np.array(five)), card_set(five[:4]), five[4], bool(crib), books
    )
    items = []
    for combination, chosen in np.argwhere(points).tolist():
        cards = tuple(card for place, card in enumerate(five) if chosen >> place & 1)
        kind = ("fifteen", _SETS.get(len(cards), ""), "run")[combination]
        items.append(Item(kind, int(points[combination, chosen]), cards))
    jack = 4 * JACK + suit_of(five[4])
    return _count([*items, Item("flush", flush, five[:flush]), Item("nobs", nobs, (jack,))])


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
    row = _score_all(hands, starters, bool(crib), rulebook(as_rules(rules).name), points)
    if row >= 0:
        raise BadCard(f"row {row} holds a card twice: {card_names([*hands[row], starters[row]])}.")
    return points
