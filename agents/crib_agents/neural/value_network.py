"""The champion's networks: the value of each split or card, and the opponent's likely reply."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from crib_agents.neural.board import BOARD_SHAPES, board_table
from crib_agents.neural.inputs.champion.choices import Phase, describer
from crib_agents.neural.inputs.champion.discards import DISCARD
from crib_agents.neural.inputs.champion.pegging import PEGGING
from crib_agents.neural.inputs.champion.replies import TURN, Turns, describe_turns
from crib_agents.neural.inputs.fields import numbers_in
from crib_agents.neural.layers import (
    NUMPY,
    Operations,
    Shapes,
    Weights,
    hidden_sizes,
    layer_shapes,
    perceptron,
    stages_of,
)
from crib_agents.neural.lines import REPLIES
from crib_agents.neural.odds_tables import by_chance, odds_tables
from crib_agents.neural.pricing import Pricing, compiled_values, dense_values
from crib_agents.neural.sparse import sparse_affine
from crib_agents.neural.stakes import point_worths
from crib_env.engine.arrays import take
from crib_env.engine.jit import Array, kernel
from crib_env.rules import Rules

PHASES = DISCARD, PEGGING
DESCRIBE = {phase.name: describer(phase) for phase in PHASES}
# So many decisions' arrays stay in the processor's cache.
_AT_ONCE, _DENSE_AT_ONCE, _REPLIES_AT_ONCE = 32, 128, 512


class Options(NamedTuple):
    """N decisions of K options each. Where there are fewer: NO_OPTION, and minus infinity."""

    actions: Array  # (N, K)
    values: Array  # (N, K), in points
    worth: Array  # (N,): the chance of winning that a point stands for


def reply_shapes(hidden: Sequence[int]) -> Shapes:
    """Of the reply network, and the tables of habits that go with it."""
    habits = {name: shares.shape for name, shares in by_chance().items()}
    return layer_shapes("replies", [numbers_in(TURN), *hidden, REPLIES]) | habits


def value_shapes(layers: Mapping[str, Sequence[int]], traits: int, stages: int = 1) -> Shapes:
    """Of the board network, and each phase's, whose hidden sizes are in `layers`.

    With more than one of `stages`, pegging has so many sets of layers, by the cards laid so far,
    and the discard has one for each role.
    """
    shapes = dict(BOARD_SHAPES)
    for name, position, option, _, keys, *_ in PHASES:
        sets = stages if name == PEGGING.name else min(stages, 2)
        inputs, features = numbers_in(position), numbers_in(option)
        shapes |= layer_shapes(name, [inputs, *layers[name], features + 2 * traits], sets)
        shapes |= {f"{name}.traits": (features, traits), f"{name}.table": (keys, traits)}
    return shapes


def shapes_like(weights: Weights) -> Shapes:
    layers = {phase.name: hidden_sizes(weights, phase.name) for phase in PHASES}
    shapes = value_shapes(layers, weights["pegging.table"].shape[1], stages_of(weights, "pegging"))
    return shapes | (reply_shapes(hidden_sizes(weights, "replies")) if foresees(weights) else {})


def foresees(weights: Weights) -> bool:
    """Whether they include a reply network, as all do but those of version 1."""
    return "replies.0.weight" in weights


def upgraded(arrays: Mapping[str, Array], weights: Weights) -> dict[str, Array]:
    """Version 1's weights, or what an optimizer keeps of some, with zeros for the newer inputs."""
    wider = dict(arrays)
    for name, position, option, *_ in PHASES:
        last = len(hidden_sizes(weights, name))
        inputs, features = len(weights[f"{name}.0.weight"]), len(weights[f"{name}.traits"])
        new_inputs, new_features = numbers_in(position) - inputs, numbers_in(option) - features
        for key, at, places, axis in (
            (f"{name}.0.weight", inputs, new_inputs, 0),
            (f"{name}.traits", features, new_features, 0),
            (f"{name}.{last}.weight", features, new_features, 1),
            (f"{name}.{last}.bias", features, new_features, 0),
        ):
            if key in wider and wider[key].ndim:
                wider[key] = np.insert(wider[key], np.full(places, at), 0, axis)
    return wider


def reply_logits(weights: Weights, turns: Turns, ops: Operations) -> Any:
    """(N, REPLIES)."""
    return turns.logits + perceptron(weights, "replies", turns.inputs, ops)


def _judging(phase: Phase) -> Callable[[Array, Array, Array, Pricing], tuple[Array, Array, Array]]:
    """The kernel from views to their `Options`."""
    describe, most = DESCRIBE[phase.name], phase.options

    @kernel
    def options(
        views: Array, stages: Array, odds: Array, weights: Pricing
    ) -> tuple[Array, Array, Array]:
        actions, worth = np.empty((len(views), most), np.int64), np.empty(len(views), np.float32)
        values = np.empty(actions.shape, np.float32)
        by_stage = _in_order(stages)  # so that a stage's layers are fetched once
        for first in range(0, len(views), _AT_ONCE):
            rows = by_stage[first : first + _AT_ONCE]
            choices = describe(take(views, rows), odds)
            found = compiled_values(weights, choices, take(stages, rows))
            for place, row in enumerate(rows):
                worth[row] = choices.worth[place]
                for option in range(most):
                    actions[row, option] = choices.actions[place, option]
                    values[row, option] = found[place, option]
        return actions, values, worth

    return options


@kernel
def _in_order(stages: Array) -> Array:
    """`np.argsort`, which takes seconds to compile."""
    rows, placed, stage = np.empty(len(stages), np.int64), 0, 0
    while placed < len(stages):
        for row in range(len(stages)):
            if stages[row] == stage:
                rows[placed], placed = row, placed + 1
        stage += 1
    return rows


_OPTIONS = {phase.name: _judging(phase) for phase in PHASES}


class Networks:
    """An agent's weights, ready to be run on views, with the tables that follow from them."""

    def __init__(self, weights: Weights, rules: Rules) -> None:
        self.weights, self.rules = weights, rules
        self.foresees = foresees(weights)
        self._pricings = {phase.name: Pricing.among(weights, phase.name) for phase in PHASES}
        self.board = board_table(weights, rules.target)
        self.odds = odds_tables(weights, self.board, rules.name)

    def point_worth(self, views: Array) -> Array:
        """(N,): the chance of winning that a point of value stands for."""
        return point_worths(views, self.odds)

    def options(self, phase: Phase, views: Array) -> Options:
        """For views that are all in one phase."""
        weights = self._pricings[phase.name]
        if self.foresees or phase is PEGGING:
            stages = views[phase.stage].copy()  # or Numba would compile again for a single view
            return Options(*_OPTIONS[phase.name](views, stages, self.odds, weights))
        parts = []  # version 1 chooses among equal splits by rounding, so its sums keep their order
        for first in range(0, max(len(views), 1), _DENSE_AT_ONCE):
            choices = DESCRIBE[phase.name](views[first : first + _DENSE_AT_ONCE], self.odds)
            parts.append(Options(choices.actions, dense_values(weights, choices, 0), choices.worth))
        return (
            parts[0] if len(parts) == 1 else Options(*map(np.concatenate, zip(*parts, strict=True)))
        )

    def replies(self, lines: Array) -> Array:
        """(N, REPLIES): the chance of each, in lines where the opponent is to move."""
        logits, chunk = np.empty((len(lines), REPLIES)), _REPLIES_AT_ONCE
        for first in range(0, len(lines), chunk):
            part = slice(first, first + chunk)
            turns = describe_turns(lines[part], self.odds)
            stages = lines["laid"][part].copy()
            ops = NUMPY._replace(affine=functools.partial(sparse_affine, stages))
            logits[part] = reply_logits(self.weights, turns, ops)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances: Array = odds / odds.sum(axis=1, keepdims=True)
        return chances
