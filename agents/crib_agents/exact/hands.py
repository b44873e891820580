"""Every hand of up to four ranks, numbered. A seat's private information is one of these numbers.

Hands of one size are listed from kings downwards, by their lowest card. A go shows that a seat
holds nothing below some rank, its *floor*, so the hands that remain are always the first so many.
"""

import itertools
import math

import numpy as np

from crib_env.cards import CardSet
from crib_env.engine.bits import lowest, rank_of, size, without_lowest
from crib_env.engine.jit import kernel

RANKS, SUITS = 13, 4
MOST_HELD = 4
NO_RANK = RANKS

# By cards held and floor: how many hands there are.
HANDS_FROM = np.array(
    [
        [math.comb(RANKS - floor + held - 1, held) if held else 1 for floor in range(RANKS + 1)]
        for held in range(MOST_HELD + 1)
    ],
    np.uint16,
)
_SHAPE = MOST_HELD + 1, HANDS_FROM[MOST_HELD, 0]
# By cards held and hand.
CARDS = np.zeros(_SHAPE, np.int64)  # as a set of cards, in the lowest suits
ORDERS = np.ones(_SHAPE, np.float32)  # the ways to reorder its cards of equal rank
# By cards held, hand and choice. A hand's choices are its different ranks, from the lowest.
RANK_LAID = np.full((*_SHAPE, MOST_HELD), NO_RANK, np.uint8)
HAND_LEFT = np.zeros((*_SHAPE, MOST_HELD), np.uint16)


def _fill_tables(held: int) -> None:
    listed = list(itertools.combinations_with_replacement(range(RANKS), held))
    ranks, hands = np.array(listed[::-1]), np.arange(len(listed))  # (hands, held), and (hands,)
    choice = np.full(len(hands), -1)
    for place, rank in enumerate(ranks.T):
        before = (ranks[:, :place] == rank[:, None]).sum(axis=1)  # copies of this card's rank
        choice += before == 0
        rest = np.delete(ranks, place, axis=1)
        CARDS[held, hands] |= 1 << SUITS * rank + before
        ORDERS[held, hands] *= before + 1
        RANK_LAID[held, hands, choice] = rank
        # As in `hand_number`.
        HAND_LEFT[held, hands, choice] = HANDS_FROM[np.arange(held - 1, 0, -1), rest + 1].sum(
            axis=1
        )


for _held in range(1, MOST_HELD + 1):
    _fill_tables(_held)


@kernel
def hand_number(cards: CardSet) -> int:
    """For each card from the lowest, count the hands that agree so far and are then higher."""
    number = 0
    while cards:
        number += HANDS_FROM[size(cards), rank_of(lowest(cards)) + 1]
        cards = without_lowest(cards)
    return number
