"""How a pegging game is laid out: in sequence form, along the tree of what both seats can see.

A *decision* is a public position with one seat to lay. With one of that seat's hands, it is an
information state. A *sequence* is an information state with one of its choices, and stands for all
the seat's moves up to there. Policies, regrets and values are flat arrays, with one number for each
of a seat's sequences:

    the hands dealt | a decision: ace laid, by the hand left | two laid, by the hand left | ...

So whatever follows a card reads one unbroken stretch. An *ending* is a public position with at most
one card in each hand, where no choice is left.
"""

from typing import NamedTuple

import numpy as np

from crib_agents.exact.hands import HAND_LEFT, HANDS_FROM, MOST_HELD, RANK_LAID, RANKS, SUITS
from crib_env.engine.bits import size
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.play import fitting
from crib_env.rules import Rules

PONE, DEALER = SEATS = range(2)

DECISION = np.dtype(
    [
        ("parent", np.uint32),  # where the seat's sequences that lead here begin, by hand
        ("first", np.uint32),  # where the sequences of this decision begin
        ("held", np.uint8),  # how many cards the seat holds
        ("floor", np.uint8),  # the lowest rank that it can hold, after its goes
        ("ceiling", np.uint8),  # the lowest rank that does not fit on the pile
    ],
    align=True,
)
ENDING = np.dtype(
    [
        ("parent", np.uint32, 2),  # by seat, as for a decision
        ("table", np.uint32),  # which of the tree's `margins` says how the last cards go
        ("chance", np.float32),  # of the cards laid so far; see `tree._note_chance`
        ("margin", np.int8),  # the pone's, so far
        ("total", np.int8),  # both seats' points so far
        ("hands", np.uint8, 2),  # by seat: how many it might hold
        ("highest", np.uint8, 2),  # by seat: the rank in the first of those, or NO_RANK if empty
        ("unseen", np.uint8, RANKS + 1),  # the copies of each rank not laid; 1 of NO_RANK
    ],
    align=True,
)
LANES = 16  # the ranks and NO_RANK, rounded up to a width that processors work on at once
# What a seat gains from an ending on: by seat, the other's last rank, and its own.
MARGINS = np.dtype([("gain", np.int8, (2, RANKS + 1, LANES))])


class Part(NamedTuple):
    """Some of the tree. Each decision comes after those that lead to it."""

    decisions: list[Array]  # by seat
    positions: list[Array]  # by seat: the game at each decision, with stand-ins for the hands
    sequences: list[slice]  # by seat: those of the decisions
    endings: Array


class Tree(NamedTuple):
    rules: Rules
    trunk: Part  # each seat's first card
    branches: list[
        Part
    ]  # what follows, by the pone's lead, for threads to share; none with two cards
    margins: Array
    totals: Array  # as the margins, but what the two seats peg together

    @property
    def parts(self) -> list[Part]:
        return [self.trunk, *self.branches]

    def zeros(self, seat: int, dtype: type = np.float32) -> Array:
        """One number for each of a seat's sequences."""
        return np.zeros(self.parts[-1].sequences[seat].stop, dtype)


@kernel
def ceiling_of(game: Record) -> int:
    return size(fitting(game.count)) // SUITS


@kernel
def hands_that_lay(decision: Record) -> range:
    """The hands before these have no card that fits, and say go."""
    hands = HANDS_FROM[decision.held]
    return range(hands[decision.ceiling], hands[decision.floor])


@kernel
def choices_of(decision: Record, hand: int) -> int:
    """How many different ranks the hand can lay."""
    choices = 0
    for choice in range(MOST_HELD):
        choices += RANK_LAID[decision.held, hand, choice] < decision.ceiling
    return choices


@kernel
def sequences_after(decision: Record, rank: int) -> int:
    """Where the sequences that lay a rank begin."""
    hands_left = HANDS_FROM[decision.held - 1, decision.floor]
    return int(decision.first + (rank - np.int64(decision.floor)) * hands_left)


@kernel
def sequence_of(decision: Record, hand: int, choice: int) -> np.uint32:
    """It is unsigned, which spares every use a test for an index from the end."""
    at = decision.held, hand, choice
    return np.uint32(sequences_after(decision, RANK_LAID[at]) + HAND_LEFT[at])
