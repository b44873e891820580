"""What a player would work out before discarding: exact means over the unseen cards."""

import functools
import itertools
import math

import numpy as np

from crib_env.cards import DECK, JACK, SPLITS, Card, CardSet
from crib_env.engine.bits import cards_of_rank, cards_of_suit, rank_of, size
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import thrown_by
from crib_env.engine.scoring import (
    KEEPS,
    nobs_points,
    points_table,
    rank_choices,
    ranks_index,
    rulebook,
    suit_points,
)


def _orderings(choices: Array) -> Array:
    """In how many orders each choice of ranks can be drawn."""
    return np.array([len(set(itertools.permutations(ranks))) for ranks in choices.tolist()])


STARTERS = 46  # with two players
SIXES = math.comb(13 + 5, 6)  # choices of six ranks
_DRAWS = math.perm(STARTERS, 3)  # the opponent's two cards and the starter, in order


@kernel
def of_rank(cards: CardSet, rank: int) -> int:
    return size(cards & cards_of_rank(rank))


@kernel
def of_suit(cards: CardSet, suit: int) -> int:
    return size(cards & cards_of_suit(suit))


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
    return points_table(2, rulebook(name)).astype(np.int16)


@kernel
def _draws(cards: int, drawn: int) -> int:
    """The ways to draw up to four of some cards, in order."""
    ways = 1
    for taken in range(4):
        ways *= cards - taken if taken < drawn else 1
    return ways


@kernel
def crib_suit_mean(throw: CardSet, pack: CardSet, book: Record) -> float:
    """Nobs and flushes, over every ordered draw of the starter and the rest of the crib."""
    unseen, drawn, nobs, flushes = size(pack), 5 - size(throw), 0, 0
    for suit in range(4):
        left, jack = of_suit(pack, suit), 1 << 4 * JACK + suit
        # Over the starter and one card of the crib: the jack was thrown, or is drawn.
        nobs += nobs_points(throw, suit) * left * (unseen - 1)
        nobs += nobs_points(pack, suit) * (drawn - 1) * (left - 1)
        if not throw & ~cards_of_suit(suit):
            flush = suit_points(cards_of_suit(suit) & ~jack, suit, True, book)
            flushes += flush * _draws(left, drawn)
    after_two = _draws(unseen - 2, drawn - 2)
    return (nobs * after_two + flushes) / (unseen * (unseen - 1) * after_two)


@kernel
def _fill_split_cribs(
    sixes: Array, throws: Array, triples: Array, orderings: Array, cribs: Array, totals: Array
) -> None:
    left, ways = np.empty(13, np.int64), np.empty(len(triples), np.int16)
    for row in range(len(sixes)):
        left[:] = 4
        for rank in sixes[row]:
            left[rank] -= 1
        for rest in range(len(triples)):
            a, b, c = triples[rest, 0], triples[rest, 1], triples[rest, 2]
            ordered = left[a] * (left[b] - (a == b)) * (left[c] - (a == c) - (b == c))
            ways[rest] = orderings[rest] * ordered
        for split in range(throws.shape[1]):
            throw, total = throws[row, split], np.int32(0)
            for rest in range(len(ways)):  # in 32 bits, which vectorises well
                total = np.int32(total + np.int32(ways[rest] * cribs[throw, rest]))
            totals[row, split] = total


@functools.cache
def split_crib_table(name: str) -> Array:
    """The crib's points by rank, summed over its draws, for each six ranks and each split."""
    sixes, pairs, triples = rank_choices(6), rank_choices(2), rank_choices(3)
    row_of_pair = np.zeros((13, 13), np.int64)
    row_of_pair[*pairs.T] = range(len(pairs))
    lower, higher = np.array(SPLITS).T
    throws = row_of_pair[sixes[:, lower], sixes[:, higher]]
    totals = np.empty((SIXES, len(SPLITS)), np.int32)
    _fill_split_cribs(sixes, throws, triples, _orderings(triples), crib_table(name), totals)
    return totals


@kernel
def split_means(six: CardSet, book: Record, cribs: Array, hands: Array, crib: Array) -> None:
    """Each split's mean hand, and its mean crib if the opponent throws any two cards."""
    pack, ranks = DECK ^ six, ranks_index(six)
    for split in range(15):
        throw = thrown_by(six, split)
        hands[split] = hand_total(six ^ throw, pack, book) / STARTERS
        crib[split] = cribs[ranks, split] / _DRAWS + crib_suit_mean(throw, pack, book)


# With three or four players, each seat throws one card of five.


@kernel
def _fill_single_cribs(fours: Array, orderings: Array, books: Array, means: Array) -> None:
    show, left = books[0].show, np.empty(13, np.int64)
    for keep in range(KEEPS):
        for thrown in range(13):
            left[:] = 4
            left[thrown] -= 1
            for place in range(4):
                left[fours[keep, place]] -= 1
            total = 0
            for rest in range(KEEPS):
                a, b, c, d = fours[rest, 0], fours[rest, 1], fours[rest, 2], fours[rest, 3]
                ways = left[a] * (left[b] - (a == b)) * (left[c] - (a == c) - (b == c))
                ways *= left[d] - (a == d) - (b == d) - (c == d)
                total += orderings[rest] * ways * show[rest, thrown]
            means[keep, thrown] = total / _draws(52 - 5, 4)


@functools.cache
def single_crib_table(name: str) -> Array:
    """The crib's mean points by rank, for each four ranks kept and each one thrown."""
    fours, means = rank_choices(4), np.empty((KEEPS, 13))
    _fill_single_cribs(fours, _orderings(fours), rulebook(name), means)
    return means


@kernel
def single_means(five: CardSet, card: Card, book: Record, cribs: Array) -> tuple[float, float]:
    """The mean hand after throwing a card, and the mean crib if its other three are any three."""
    pack, keep = DECK ^ five, five ^ 1 << card
    crib = cribs[ranks_index(keep), rank_of(card)] + crib_suit_mean(1 << card, pack, book)
    return hand_total(keep, pack, book) / size(pack), crib
