"""What a player would work out before discarding: exact means over the 46 unseen cards."""

import functools
import math

import numpy as np

from crib_env.cards import ACES, CLUBS, DECK, JACK, CardSet
from crib_env.engine.bits import size
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import thrown_by
from crib_env.engine.scoring import (
    NOBS_POINTS,
    nobs_points,
    points_table,
    rank_choices,
    ranks_index,
    rulebook,
    suit_points,
)

STARTERS = 46
_TRIPLES = rank_choices(3)
_ORDERINGS = np.array([(1, 3, 6)[len(set(ranks)) - 1] for ranks in _TRIPLES.tolist()])
_DRAWS = math.perm(STARTERS, 3)  # the opponent's two cards and the starter, in order


@kernel
def of_rank(cards: CardSet, rank: int) -> int:
    return size(cards & ACES << 4 * rank)


@kernel
def of_suit(cards: CardSet, suit: int) -> int:
    return size(cards & CLUBS << suit)


@kernel
def hand_total(keep: CardSet, starters: CardSet, book: Record) -> int:
    """The points of four cards, summed over a set of starters."""
    index = ranks_index(keep)
    total = 0
    for rank in range(13):
        total += of_rank(starters, rank) * book.show[index, rank]
    for suit in range(4):
        total += of_suit(starters, suit) * suit_points(keep, suit, False, book)
    return total


@functools.cache
def crib_table(name: str) -> Array:
    """Points by rank for each two ranks thrown, with each three that complete the crib."""
    return points_table(2, rulebook(name)).astype(np.int32)


@kernel
def crib_suit_mean(throw: CardSet, pack: CardSet, book: Record) -> float:
    """Nobs and flushes, over every ordered draw of three cards from the pack."""
    total = 0
    for suit in range(4):
        left, jack = of_suit(pack, suit), 1 << 4 * JACK + suit
        total += nobs_points(throw, suit) * left * (STARTERS - 1) * (STARTERS - 2)
        if pack & jack:
            total += NOBS_POINTS * 2 * (left - 1) * (STARTERS - 2)
        if of_suit(throw, suit) == 2:
            flush = suit_points(CLUBS << suit & ~jack, suit, True, book)
            total += flush * left * (left - 1) * (left - 2)
    return total / _DRAWS


@kernel
def split_means(six: CardSet, book: Record, cribs: Array, hands: Array, crib: Array) -> None:
    """Each split's mean hand, and its mean crib if the opponent throws any two cards."""
    pack = DECK ^ six
    ways = np.empty(len(_TRIPLES), np.int32)
    for i in range(len(_TRIPLES)):
        a, b, c = _TRIPLES[i, 0], _TRIPLES[i, 1], _TRIPLES[i, 2]
        second, third = of_rank(pack, b) - (a == b), of_rank(pack, c) - (a == c) - (b == c)
        ways[i] = _ORDERINGS[i] * of_rank(pack, a) * second * third
    for split in range(15):
        throw = thrown_by(six, split)
        index, total = ranks_index(throw), np.int32(0)
        for i in range(len(ways)):
            total = np.int32(total + np.int32(ways[i] * cribs[index, i]))
        hands[split] = hand_total(six ^ throw, pack, book) / STARTERS
        crib[split] = total / _DRAWS + crib_suit_mean(throw, pack, book)
