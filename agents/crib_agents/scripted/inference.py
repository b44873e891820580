"""What the expert infers about cards that it cannot see.

These are part of its definition: changing one changes its moves, and outdates its tables.
"""

import functools
import itertools

import numpy as np

from crib_env.engine.bits import rank_of, size
from crib_env.engine.hidden import OPPONENT
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import fitting
from crib_env.engine.scoring import lay_points, onto, pips, rank_choices, ranks_index, rulebook
from crib_env.rules import MAX_COUNT

# A *part* is the ranks of up to four cards. One table lists them all, the shortest first, so the
# parts of `n` cards are its rows from `FIRST_PART[n]` up to `FIRST_PART[n + 1]`.
FIRST_PART = np.cumsum([0, *(len(rank_choices(cards)) for cards in range(5))])
_MOST_MISSED = 3  # points; nobody overlooks that many, so more is no further evidence


@kernel
def part_of(cards: int) -> int:
    """The row of a set of up to four cards in the table of parts."""
    return int(FIRST_PART[size(cards)]) + ranks_index(cards)


@kernel
def _parts_of(sets: Array) -> Array:
    parts = np.empty(len(sets), np.int64)
    for i in range(len(sets)):
        parts[i] = part_of(sets[i])
    return parts


@functools.cache
def mean_points_by_part(rule_set: str) -> Array:
    """(parts, 13): the mean points by rank of four cards, given a part of them and the starter."""
    keeps, show = rank_choices(4), rulebook(rule_set)["show"][0]
    # (keeps, 4): how many earlier cards of the keep have this card's rank
    repeats = ((keeps[:, :, None] == keeps[:, None, :]) & np.tri(4, k=-1, dtype=bool)).sum(axis=2)
    cards = 1 << (4 * keeps + repeats)
    ways = ((4 - repeats) / (1 + repeats)).prod(axis=1)  # to deal each keep
    totals, weights = np.zeros((FIRST_PART[-1], 13)), np.zeros((FIRST_PART[-1], 1))
    for known in itertools.product([0, 1], repeat=4):
        parts = _parts_of(cards @ np.array(known))
        np.add.at(totals, parts, ways[:, None] * show)
        np.add.at(weights, parts, ways[:, None])
    return (totals / weights).astype(np.float32)


@kernel
def note_points_missed(view: Record, book: Record, missed: Array) -> None:
    """Fill 13 zeros with the most that the opponent passed up, if it held a card of each rank."""
    pile = count = 0
    for place in range(view.laid):
        laid = rank_of(view.played[place])
        if count + pips(laid) > MAX_COUNT:
            pile = count = 0
        if pile and view.laid_by[place] == OPPONENT:
            took = lay_points(pile, count, laid, book)
            for rank in range(size(fitting(count)) // 4):
                more = lay_points(pile, count, rank, book) - took
                missed[rank] = max(missed[rank], min(more, _MOST_MISSED))
        pile, count = onto(pile, laid), count + pips(laid)
