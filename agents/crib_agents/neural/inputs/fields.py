"""A network's inputs as records of named float32 fields, and kernels that fill common ones."""

from typing import Any

import numpy as np

from crib_env.cards import CardSet
from crib_env.engine.bits import lowest, rank_of, without_lowest
from crib_env.engine.jit import Array, Record, kernel


def numbers_in(record: np.dtype[Any]) -> int:
    return record.itemsize // np.float32().itemsize


def as_numbers(records: Array) -> Array:
    """The same memory, with each record as a last axis of numbers."""
    return records.view((np.float32, (numbers_in(records.dtype),)))


@kernel
def note_ranks(cards: CardSet, out: Array, each: float = 1.0) -> None:
    """Count the cards of each rank into 13 numbers."""
    while cards:
        out[rank_of(lowest(cards))] += each
        cards = without_lowest(cards)


@kernel
def note_top(game: Record, out: Array) -> None:
    """Flag the ranks on top of the pile, newest first, in rows of 13."""
    for age in range(min(len(out), game.laid - game.pile_start)):
        out[age, rank_of(game.played[game.laid - 1 - age])] = 1
