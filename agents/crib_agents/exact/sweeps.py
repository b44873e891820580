"""The passes over a tree, from which every exact answer is made.

A *policy* gives each sequence a weight, and a hand chooses in proportion to those. Its *plan* is
the chance that the seat makes all the moves of each sequence. Against the other seat's plan, a
sequence's *value* is the margin that it brings, weighted by the chance of getting there: CFR's
counterfactual value.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from crib_agents.exact.hands import HANDS_FROM, ORDERS, RANKS
from crib_agents.exact.layout import (
    LANES,
    PONE,
    Part,
    Tree,
    choices_of,
    hands_that_lay,
    sequence_of,
)
from crib_env.engine.jit import Array, Record, kernel
from crib_env.engine.table import other
from crib_env.errors import plain_interrupts, whole_number

# Does a job on each of some parts of a tree, and returns when all are done.
type ForEach = Callable[[Callable[[Part], object], Sequence[Part]], None]


@contextlib.contextmanager
def sharing(threads: int | None) -> Iterator[ForEach]:
    """Share parts among so many threads; by default, one for each core."""
    if threads is None:
        import joblib  # slow to import, but it knows a container's limit

        threads = joblib.cpu_count()
    pool = ThreadPoolExecutor(whole_number("threads", threads, 1, 1024))

    def for_each(job: Callable[[Part], object], parts: Sequence[Part]) -> None:
        list(pool.map(job, parts) if threads > 1 else map(job, parts))

    try:
        with plain_interrupts():
            yield for_each
    finally:
        pool.shutdown(cancel_futures=True)


def hands_dealt(tree: Tree) -> Array:
    """How a plan begins. See `tree._note_chance` for why these are not the hands' chances."""
    weights: Array = 1 / ORDERS[tree.rules.kept, : HANDS_FROM[tree.rules.kept, 0]]
    return weights


@kernel
def _weight(number: float) -> np.float32:
    """Regrets are a policy too, in which those below zero count for nothing."""
    return max(np.float32(number), np.float32(0))


@kernel
def total_weight(decision: Record, hand: int, choices: int, policy: Array) -> np.float32:
    total = np.float32(0)
    for choice in range(choices):
        total += _weight(policy[sequence_of(decision, hand, choice)])
    return total


@kernel
def share(weight: float, total: np.float32, choices: int) -> np.float32:
    """The chance of one choice. Where none has any weight, all are alike."""
    return _weight(weight) / total if total > 0 else np.float32(1) / np.float32(choices)


@kernel
def spread(decisions: Array, policy: Array, plan: Array) -> None:
    """Carry a plan down some decisions, whose sequences are zeros or else are the policy itself."""
    for decision in decisions:
        for hand in hands_that_lay(decision):
            reach = plan[decision.parent + hand]
            if reach == 0:
                continue
            choices = choices_of(decision, hand)
            total = total_weight(decision, hand, choices, policy)
            for choice in range(choices):
                sequence = sequence_of(decision, hand, choice)
                plan[sequence] = reach * share(policy[sequence], total, choices)


@kernel
def _collect(
    endings: Array,
    margins: Array,
    in_all: bool,
    seat: int,
    their_plan: Array,
    values: Array,
    reaches: Array | None,
) -> None:
    """Add what each ending brings to the values of the seat's last sequences."""
    them = other(seat)
    weights, gains = np.zeros(LANES, np.float32), np.zeros(LANES, np.float32)  # by last rank
    for ending in endings:
        weights[:], total = 0, np.float32(0)
        for hand in range(ending.hands[them]):
            theirs = np.uint8(ending.highest[them] - hand)
            copies = np.float32(ending.unseen[theirs])
            weights[theirs] = their_plan[ending.parent[them] + hand] * copies
            total += weights[theirs]
        if total == 0:
            continue

        table = margins[ending.table]
        for lane in range(LANES):  # with fixed lengths, this compiles to a few vector products
            gain = np.float32(0)
            for rank in range(RANKS + 1):
                gain += weights[rank] * np.float32(table.gain[seat, rank, lane])
            gains[lane] = gain

        so_far = np.float32(ending.margin if seat == PONE else -ending.margin)
        so_far = np.float32(ending.total) if in_all else so_far
        for hand in range(ending.hands[seat]):
            mine = np.uint8(ending.highest[seat] - hand)
            value = np.float32(ending.unseen[mine]) * (so_far * total + gains[mine])
            # Where they hold the same rank, one of its copies is not there to be mine.
            value -= weights[mine] * (so_far + np.float32(table.gain[seat, mine, mine]))
            values[ending.parent[seat] + hand] += ending.chance * value
            if reaches is not None:
                reach = np.float32(ending.unseen[mine]) * total - weights[mine]
                reaches[ending.parent[seat] + hand] += ending.chance * reach


@kernel
def back_up_best(decisions: Array, values: Array, chosen: Array | None) -> None:
    """Carry values up some decisions by the best choices, and mark those in `chosen`, if given."""
    for decision in decisions[::-1]:
        for hand in hands_that_lay(decision):
            best = sequence_of(decision, hand, 0)
            for choice in range(1, choices_of(decision, hand)):
                sequence = sequence_of(decision, hand, choice)
                best = sequence if values[sequence] > values[best] else best
            values[decision.parent + hand] += values[best]
            if chosen is not None:
                chosen[best] = 1


def clear_plan(tree: Tree, part: Part, seat: int, plan: Array) -> None:
    plan[part.sequences[seat]] = 0
    if part is tree.trunk:
        dealt = hands_dealt(tree)
        plan[: len(dealt)] = dealt


def write_plan(tree: Tree, part: Part, seat: int, policy: Array, plan: Array) -> None:
    """Write one part of a policy's plan. The trunk comes first."""
    clear_plan(tree, part, seat, plan)
    spread(part.decisions[seat], policy, plan)


def sweep(
    tree: Tree,
    seat: int,
    their_plan: Array,
    values: Array,
    for_each: ForEach,
    back_up: Callable[[Array], None],
    prepare: Callable[[Part], None] = lambda part: None,
    reaches: Array | None = None,
    in_all: bool = False,
) -> float:
    """Fill in a seat's values, and give its mean margin.

    `back_up` carries the values up an array of decisions, in whatever way the seat chooses.
    `prepare` is called on each part before `their_plan` is read there, and may write it.
    `reaches` is filled in as the values are, but as if every margin were 1. With `in_all`,
    the values are of both seats' points together.
    """

    def descend(part: Part) -> None:
        prepare(part)
        values[part.sequences[seat]] = 0
        if reaches is not None:
            reaches[part.sequences[seat]] = 0

    def ascend(part: Part) -> None:
        tables = tree.totals if in_all else tree.margins
        _collect(part.endings, tables, in_all, seat, their_plan, values, reaches)
        back_up(part.decisions[seat])

    def visit(branch: Part) -> None:
        descend(branch)
        ascend(branch)

    descend(tree.trunk)
    for_each(visit, tree.branches)
    ascend(tree.trunk)
    dealt = hands_dealt(tree)
    return float(dealt @ values[: len(dealt)].astype(np.float64))
