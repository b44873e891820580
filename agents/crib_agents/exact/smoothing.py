"""Solving pegging for players who keep as real ones do, and who choose a little noisily.

In the whole game the starter, the discards and the score move each card's value by about a tenth
of a point. To an opponent that is noise, so the game to solve is one in which each card is laid
with a softmax of its value: a quantal response equilibrium (McKelvey and Palfrey, 1998). Unlike
CFR's, its values are defined in every position, and say by themselves how to mix.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from crib_agents.exact.layout import SEATS, Part, Tree, choices_of, hands_that_lay, sequence_of
from crib_agents.exact.sweeps import ForEach, clear_plan, spread, sweep
from crib_env.engine.jit import Array, kernel
from crib_env.engine.table import other

TREMBLE = 0.01  # added to each choice's weight, of which the best has 1, so blunders are foreseen


@kernel
def _update(
    decisions: Array,
    values: Array,
    reaches: Array,
    means: Array,
    policy: Array,
    step: float,
    softness: float,
) -> None:
    """Move each choice's mean margin a `step` towards today's, and carry the best one's up."""
    for decision in decisions[::-1]:
        for hand in hands_that_lay(decision):
            choices, best = choices_of(decision, hand), sequence_of(decision, hand, 0)
            reach = reaches[best]
            for choice in range(choices if reach > 0 else 0):
                sequence = sequence_of(decision, hand, choice)
                means[sequence] += step * (values[sequence] / reach - means[sequence])
                best = sequence if means[sequence] > means[best] else best
            for choice in range(choices):
                sequence = sequence_of(decision, hand, choice)
                gap = means[best] - means[sequence]
                policy[sequence] = TREMBLE + (math.exp(-gap / softness) if gap else 1)
            values[decision.parent + hand] += values[best]
            reaches[decision.parent + hand] += reach


@kernel
def _follow_best(decisions: Array, values: Array, reaches: Array, means: Array) -> None:
    """Carry values up by the choices with the best means."""
    for decision in decisions[::-1]:
        for hand in hands_that_lay(decision):
            choices, best = choices_of(decision, hand), sequence_of(decision, hand, 0)
            for choice in range(choices):
                sequence = sequence_of(decision, hand, choice)
                best = sequence if means[sequence] > means[best] else best
            values[decision.parent + hand] += values[best]
            reaches[decision.parent + hand] += reaches[best]


class SmoothSolver:
    """The seats take turns to answer each other, by their mean values so far.

    Attributes:
        margins: By seat, what to expect of the whole deal after each sequence. The first
            sequences are the hands dealt.
        policy: By seat.
    """

    def __init__(self, tree: Tree, for_each: ForEach, softness: float, liking: Array) -> None:
        """`liking` is (seat, hand): how many times more often it is held than chance deals it."""
        self.tree, self.for_each, self.softness, self.liking = tree, for_each, softness, liking
        self.iterations = 0
        self.margins, self.policy, self._scratch, self._reaches = (
            [tree.zeros(seat) for seat in SEATS] for _ in range(4)
        )

    def iterate(self) -> None:
        step = 3 / (self.iterations + 3)  # which weighs an iteration by the square of its number
        for seat in SEATS:
            means, dealt = self.margins[seat], slice(self.liking.shape[1])
            values, reaches = self._sweep(seat, _update, self.policy[seat], step, self.softness)
            means[dealt] += step * (values[dealt] / reaches[dealt] - means[dealt])
        self.iterations += 1

    def totals(self, seat: int) -> Array:
        """As the `margins`, but both seats' points together. It is valid until the next call."""
        values, reaches = self._sweep(seat, _follow_best, in_all=True)
        totals: Array = np.divide(values, reaches, out=values, where=reaches > 0)
        return totals

    def _sweep(
        self, seat: int, carry_up: Callable[..., None], *more: Any, in_all: bool = False
    ) -> tuple[Array, Array]:
        tree, them = self.tree, other(seat)
        values, reaches, plan = self._scratch[seat], self._reaches[seat], self._scratch[them]

        def write_plan(part: Part) -> None:
            clear_plan(tree, part, them, plan)
            if part is tree.trunk:
                plan[: self.liking.shape[1]] *= self.liking[them]
            spread(part.decisions[them], self.policy[them], plan)

        def back_up(decisions: Array) -> None:
            carry_up(decisions, values, reaches, self.margins[seat], *more)

        sweep(tree, seat, plan, values, self.for_each, back_up, write_plan, reaches, in_all)
        return values, reaches
