"""Sets of cards as bit masks, and the counter-based generator that draws from them."""

from typing import Any

import numba.extending
import numpy as np
from numba.core import cgutils

from crib_env.engine.jit import kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SCRAMBLE = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def _instruction(emit: Any) -> Any:
    """Let kernels use a one-argument processor instruction that Numba does not expose."""

    def instruction(_context: Any, _mask: Any) -> Any:
        return numba.int64(numba.int64), lambda _, builder, __, args: emit(builder, args[0])

    return numba.extending.intrinsic(instruction)


_ones = _instruction(lambda builder, mask: builder.ctpop(mask))
_trailing_zeros = _instruction(lambda builder, mask: builder.cttz(mask, cgutils.false_bit))


@kernel
def size(cards: int) -> int:
    return int(_ones(cards))


@kernel
def lowest(cards: int) -> int:
    return int(_trailing_zeros(cards))


@kernel
def without_lowest(cards: int) -> int:
    return cards & (cards - 1)


@kernel
def nth(cards: int, n: int) -> int:
    """The card at place `n` of a hand of at most six, sorted by id."""
    for place in range(5):  # a fixed length, because a mispredicted branch costs more
        cards &= cards - (place < n)
    return lowest(cards)


@kernel
def derive(key: int, counter: int) -> int:
    """The `counter`th random number of the stream `key`: SplitMix64, cut to 63 bits."""
    bits = np.uint64(key) + np.uint64(counter + 1) * _GOLDEN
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
