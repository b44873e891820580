"""The solver: discounted counterfactual regret minimisation (Brown and Sandholm, 2019).

On `pegging-3` it needed fewer iterations than its relatives that floor the regrets at zero or
predict them, and it has the least to store.
"""

import numpy as np

from crib_agents.exact.layout import SEATS, Part, Tree, choices_of, hands_that_lay, sequence_of
from crib_agents.exact.sweeps import ForEach, back_up_best, share, sweep, total_weight, write_plan
from crib_env.engine.jit import Array, kernel
from crib_env.engine.table import other

# The paper's alpha and beta. Its gamma is 2, and 3 forgets the first iterations a little sooner.
POSITIVE_POWER, NEGATIVE_POWER, AVERAGE_POWER = 1.5, 0, 3
CERTAIN = np.iinfo(np.uint16).max  # the weight of a choice that is always made, once rounded


@kernel
def _update_regrets(decisions: Array, values: Array, regrets: Array, discounts: Array) -> None:
    """Carry values up some decisions by the policy of the regrets, and then add to those."""
    of_positive, of_negative = discounts[0], discounts[1]
    for decision in decisions[::-1]:
        for hand in hands_that_lay(decision):
            choices = choices_of(decision, hand)
            total, expected = total_weight(decision, hand, choices, regrets), np.float32(0)
            for choice in range(choices):
                sequence = sequence_of(decision, hand, choice)
                expected += share(regrets[sequence], total, choices) * values[sequence]
            for choice in range(choices):
                sequence = sequence_of(decision, hand, choice)
                regret = regrets[sequence] + (values[sequence] - expected)
                regrets[sequence] = regret * (of_positive if regret > 0 else of_negative)
            values[decision.parent + hand] += expected


@kernel
def _add_to(average: Array, plan: Array, weight: np.float32) -> None:
    for sequence in range(len(plan)):
        average[sequence] += weight * plan[sequence]


@kernel
def _round(decisions: Array, average: Array, policy: Array) -> None:
    for decision in decisions:
        for hand in hands_that_lay(decision):
            choices = choices_of(decision, hand)
            total = total_weight(decision, hand, choices, average)
            for choice in range(choices):
                sequence = sequence_of(decision, hand, choice)
                policy[sequence] = np.rint(CERTAIN * share(average[sequence], total, choices))


class Solver:
    """The seats take turns to update their regrets. The average of their plans converges."""

    def __init__(self, tree: Tree, for_each: ForEach) -> None:
        self.tree, self.for_each = tree, for_each
        self.iterations = 0
        self.regrets = [tree.zeros(seat) for seat in SEATS]
        self.average = [tree.zeros(seat) for seat in SEATS]
        self.policy = [tree.zeros(seat, np.uint16) for seat in SEATS]  # as of the last `measure`
        self._scratch = [tree.zeros(seat) for seat in SEATS]  # one's values, and the other's plan

    def iterate(self) -> None:
        for seat in SEATS:
            self._update(seat, self.iterations + 1)
        self.iterations += 1

    def _update(self, seat: int, iteration: int) -> None:
        them = other(seat)
        values, plan = self._scratch[seat], self._scratch[them]
        ages = float(iteration) ** np.array([POSITIVE_POWER, NEGATIVE_POWER])
        discounts = (ages / (ages + 1)).astype(np.float32)
        weight = np.float32(iteration**AVERAGE_POWER)

        def plan_and_average(part: Part) -> None:
            write_plan(self.tree, part, them, self.regrets[them], plan)
            theirs = part.sequences[them]
            _add_to(self.average[them][theirs], plan[theirs], weight)

        def back_up(decisions: Array) -> None:
            _update_regrets(decisions, values, self.regrets[seat], discounts)

        sweep(self.tree, seat, plan, values, self.for_each, back_up, plan_and_average)

    def measure(self) -> list[float]:
        """Round the average into `policy`, and give a best response's margin from each seat."""
        return [self._best_response(seat) for seat in SEATS]

    def _best_response(self, seat: int) -> float:
        them = other(seat)
        values, plan = self._scratch[seat], self._scratch[them]

        def round_and_plan(part: Part) -> None:
            _round(part.decisions[them], self.average[them], self.policy[them])
            write_plan(self.tree, part, them, self.policy[them], plan)

        def back_up(decisions: Array) -> None:
            back_up_best(decisions, values, None)

        return sweep(self.tree, seat, plan, values, self.for_each, back_up, round_and_plan)
