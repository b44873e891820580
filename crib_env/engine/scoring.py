"""The scoring core. Each rule is defined once; tables and itemised counts both come from here."""

import functools
import itertools
import math

import numpy as np

from crib_env.cards import JACK, Card, CardSet
from crib_env.engine.bits import cards_of_suit, lowest, rank_of, size, suit_of, without_lowest
from crib_env.engine.jit import Array, Record, kernel
from crib_env.rules import MAX_COUNT, SCORING, Rules

FIFTEEN_POINTS = THIRTY_ONE_POINTS = HEELS_POINTS = 2
GO_POINTS = NOBS_POINTS = 1
FIFTEEN, SET, RUN = range(3)  # the combinations that ranks alone decide
KEEPS = 1820  # choices of four ranks

BOOK = np.dtype(
    [
        ("sets", np.int8, 9),  # points by how many of a rank there are
        ("starter_extends_flush", np.bool_),
        ("show", np.int8, (KEEPS, 13)),  # fifteens, sets and runs, by keep and starter's rank
    ],
    align=True,
)

_PLACE_VALUES = np.array([[math.comb(rank + i, i + 1) for rank in range(13)] for i in range(6)])


@kernel
def pips(rank: int) -> int:
    return min(rank + 1, 10)


@kernel
def is_run(ranks: int, cards: int) -> bool:
    """Whether so many cards, whose ranks are the bits of `ranks`, make a run."""
    return (cards >= 3) & (ranks >> (lowest(ranks) & 63) == (1 << cards) - 1)


# Pegging. A pile is an int with four bits a card, the newest lowest, each holding rank + 1.


@kernel
def onto(pile: int, rank: int) -> int:
    return pile << 4 | (rank + 1)


@kernel
def set_length(pile: int) -> int:
    """How many cards of one rank lie on top of the pile."""
    return 1 + lowest(pile ^ (pile >> 4)) // 4


@kernel
def run_length(pile: int) -> int:
    ranks = cards = longest = 0
    while pile and not ranks >> (pile & 15) & 1:
        ranks |= 1 << (pile & 15)
        cards += 1
        pile >>= 4
        longest = cards if is_run(ranks, cards) else longest
    return longest


@kernel
def count_points(count: int) -> int:
    return FIFTEEN_POINTS * (count == 15) + THIRTY_ONE_POINTS * (count == MAX_COUNT)


@kernel
def pile_points(pile: int, count: int, book: Record) -> int:
    """What the top card scored when it brought the pile to `count`, the go aside."""
    return count_points(count) + int(book.sets[set_length(pile)]) + run_length(pile)


@kernel
def lay_points(pile: int, count: int, rank: int, book: Record) -> int:
    """What a card of this rank would score on the pile, the go aside."""
    return pile_points(onto(pile, rank), count + pips(rank), book)


# The show.


@kernel
def combination_points(ranks: Array, chosen: int, book: Record) -> tuple[int, int, int]:
    """What the five cards' subset `chosen` scores as a fifteen, as a set and as a run."""
    total = inside = outside = 0
    for place in range(5):
        if chosen >> place & 1:
            total += pips(ranks[place])
            inside |= 1 << ranks[place]
        else:
            outside |= 1 << ranks[place]
    cards = size(chosen)
    whole_set = size(inside) == 1 and not inside & outside
    whole_run = is_run(inside, cards) and not (inside << 1 | inside >> 1) & ~inside & outside
    return FIFTEEN_POINTS * (total == 15), book.sets[cards] * whole_set, cards * whole_run


@kernel
def ranks_points(fives: Array, books: Array) -> Array:
    """Fifteens, sets and runs together, for each row of five ranks."""
    points = np.zeros(len(fives), np.int8)
    for row in range(len(fives)):
        for chosen in range(1, 32):
            fifteen, of_a_rank, run = combination_points(fives[row], chosen, books[0])
            points[row] += fifteen + of_a_rank + run
    return points


@kernel
def flush_points(hand: CardSet, starter_suit: int, crib: bool, book: Record) -> int:
    suit = suit_of(lowest(hand))
    if hand & ~cards_of_suit(suit):
        return 0
    if suit == starter_suit and (crib or book.starter_extends_flush):
        return 5
    return 0 if crib else 4


@kernel
def nobs_points(hand: CardSet, starter_suit: int) -> int:
    return NOBS_POINTS * (hand >> (4 * JACK + starter_suit) & 1)


@kernel
def suit_points(hand: CardSet, starter_suit: int, crib: bool, book: Record) -> int:
    return flush_points(hand, starter_suit, crib, book) + nobs_points(hand, starter_suit)


@kernel
def ranks_index(cards: CardSet) -> int:
    """Which row of `rank_choices` holds the ranks of up to six cards."""
    index = 0
    for place in range(size(cards)):
        index += _PLACE_VALUES[place, rank_of(lowest(cards))]
        cards = without_lowest(cards)
    return index


@kernel
def hand_points(hand: CardSet, starter: Card, crib: bool, book: Record) -> int:
    by_rank = int(book.show[ranks_index(hand), rank_of(starter)])
    return by_rank + suit_points(hand, suit_of(starter), crib, book)


def rank_choices(cards: int) -> Array:
    """Every choice of so many ranks, repeats allowed, in the order of `ranks_index`."""
    choices = itertools.combinations_with_replacement(range(13), cards)
    return np.array(sorted(choices, key=lambda ranks: ranks[::-1]), np.int64)


def points_table(held: int, books: Array) -> Array:
    """Points by rank for each choice of `held` ranks with each choice of the rest of five."""
    ours, rest = rank_choices(held), rank_choices(5 - held)
    fives = np.hstack([ours.repeat(len(rest), axis=0), np.tile(rest, (len(ours), 1))])
    keys = (6**fives).sum(axis=1)  # alike for the same ranks in any order, which score alike
    _, distinct, back = np.unique(keys, return_index=True, return_inverse=True)
    points: Array = ranks_points(fives[distinct], books)[back]
    return points.reshape(len(ours), len(rest))


@functools.cache
def rulebook(name: str) -> Array:
    """A rule set as kernels read it. It is an array of one, since arrays are cheapest to pass."""
    books, scoring = np.zeros(1, BOOK), SCORING[Rules(name).scoring]
    books["sets"][0, 2:5] = scoring.sets
    books["starter_extends_flush"] = scoring.starter_extends_flush
    books["show"] = points_table(4, books)
    return books
