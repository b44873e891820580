"""Sets of cards as bit masks, and the counter-based generator that draws from them."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import lower_builtin, register_jitable, type_callable

from crib_env.cards import ACES, CLUBS, CardSet
from crib_env.engine.jit import Array, kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SCRAMBLE = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def _anywhere[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that kernels can call, and that stays plain Python for everyone else."""
    register_jitable(function)
    return function


def _instruction[Function: Callable[..., Any]](emit: Any) -> Callable[[Function], Function]:
    """In kernels, make a function of a mask one processor instruction."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, context.cast(builder, arguments[0], signature.args[0], numba.int64))

    def register(function: Function) -> Function:
        type_callable(function)(lambda _: lambda cards: numba.int64)
        lower_builtin(function, numba.types.Integer)(lower)
        return function

    return register


@_anywhere
def rank_of[Ids: (int, Array)](card: Ids) -> Ids:
    """From 0 for an ace to 12 for a king, of one card or an array of them."""
    return card >> 2


@_anywhere
def suit_of[Ids: (int, Array)](card: Ids) -> Ids:
    """From 0 for clubs to 3 for spades, of one card or an array of them."""
    return card & 3


@_anywhere
def cards_of_rank(rank: int) -> CardSet:
    return ACES << 4 * rank


@_anywhere
def cards_of_suit(suit: int) -> CardSet:
    return CLUBS << suit


@_instruction(lambda builder, mask: builder.ctpop(mask))
def size(cards: int) -> int:
    return int(cards).bit_count()


@_instruction(lambda builder, mask: builder.cttz(mask, cgutils.false_bit))
def lowest(cards: int) -> int:
    """The lowest card of a set, or 64 if it is empty."""
    return (int(cards) & -int(cards) or 1 << 64).bit_length() - 1


@_anywhere
def without_lowest(cards: int) -> int:
    return cards & (cards - 1)


@kernel
def nth(cards: int, n: int) -> int:
    """The card at place `n` of a hand of at most six, sorted by id."""
    for place in range(5):  # a fixed length, because a mispredicted branch costs more
        cards &= cards - (place < n)
    return lowest(cards)


@kernel
def ranks_as_clubs(cards: CardSet) -> CardSet:
    """The club of each rank in a set."""
    return (cards | cards >> 1 | cards >> 2 | cards >> 3) & CLUBS


@kernel
def in_lowest_suits(cards: CardSet) -> CardSet:
    """The same ranks with their suits forgotten: a pair is always the club and the diamond."""
    moved = 0
    while cards:
        moved |= 1 << lowest(cards_of_rank(rank_of(lowest(cards))) & ~moved)
        cards = without_lowest(cards)
    return moved


@kernel
def derive(key: int, counter: int) -> int:
    """The `counter`th random number of the stream `key`: SplitMix64, cut to 63 bits."""
    bits = np.uint64(np.int64(key)) + np.uint64(np.int64(counter + 1)) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _SCRAMBLE[0]
    bits = (bits ^ (bits >> np.uint64(27))) * _SCRAMBLE[1]
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)))


@kernel
def draw(key: int, pack: int, n: int) -> int:
    """`n` of the cards in `pack`. Rejection, rather than a remainder, keeps it exactly uniform."""
    drawn = counter = 0
    while size(drawn) < n:
        drawn |= (1 << (derive(key, counter) & 63)) & pack
        counter += 1
    return drawn


@kernel
def below(random: int, n: int) -> int:
    """A number under a small `n`, from 56 random bits."""
    return ((random >> 7) * n) >> 56
