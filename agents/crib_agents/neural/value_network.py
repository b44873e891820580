"""The champion's networks: the value of each split or card, and the opponent's likely reply."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from crib_agents.neural.board import BOARD_SHAPES, board_table
from crib_agents.neural.inputs.champion.choices import Choices, Phase
from crib_agents.neural.inputs.champion.discards import DISCARD, describe_discards
from crib_agents.neural.inputs.champion.pegging import PEGGING, describe_pegging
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
)
from crib_agents.neural.lines import REPLIES
from crib_agents.neural.odds_tables import by_chance, odds_tables
from crib_agents.neural.sparse import SPARSE
from crib_agents.neural.stakes import point_worths
from crib_agents.scripted.inference import mean_points_by_part
from crib_env.engine.jit import Array
from crib_env.engine.scoring import rulebook
from crib_env.rules import Rules

PHASES = DISCARD, PEGGING
_AT_ONCE = {"discard": 128, "pegging": 512}  # decisions whose arrays stay in the processor's cache


class Options(NamedTuple):
    """N decisions of K options each. Where there are fewer: NO_OPTION, and minus infinity."""

    actions: Array  # (N, K)
    values: Array  # (N, K), in points
    worth: Array  # (N,): the chance of winning that a point stands for


def reply_shapes(hidden: Sequence[int]) -> Shapes:
    """Of the reply network, and the tables of habits that go with it."""
    habits = {name: shares.shape for name, shares in by_chance().items()}
    return layer_shapes("replies", [numbers_in(TURN), *hidden, REPLIES]) | habits


def value_shapes(layers: Mapping[str, Sequence[int]], traits: int) -> Shapes:
    """Of the board network, and each phase's, whose hidden sizes are in `layers`."""
    shapes = dict(BOARD_SHAPES)
    for name, position, option, _, keys in PHASES:
        inputs, features = numbers_in(position), numbers_in(option)
        shapes |= layer_shapes(name, [inputs, *layers[name], features + 2 * traits])
        shapes |= {f"{name}.traits": (features, traits), f"{name}.table": (keys, traits)}
    return shapes


def shapes_like(weights: Weights) -> Shapes:
    layers = {phase.name: hidden_sizes(weights, phase.name) for phase in PHASES}
    shapes = value_shapes(layers, weights["pegging.table"].shape[1])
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


def option_values(weights: Weights, phase: str, choices: Choices, ops: Operations) -> Any:
    """(N, K), in points: for a card, all the pegging to come; for a split, up to a constant.

    The position sets a price on everything that an option can yield, so what is learned of one
    card or split holds for the others. A small layer for each option adds traits that no list of
    features names, and those are priced too.
    """
    options, keys, table = choices.options, choices.keys, weights[f"{phase}.table"]
    decisions, each, features = options.shape
    outputs = perceptron(weights, phase, choices.position, ops)
    prices, rest = outputs[:, :features], outputs[:, features:]
    trait_prices, thresholds = rest[:, : table.shape[1]], rest[:, table.shape[1] :]
    traits = options.reshape(-1, features) @ weights[f"{phase}.traits"]
    traits = traits.reshape(decisions, each, table.shape[1])
    traits += thresholds[:, None]
    traits = ops.relu(ops.add_rows(traits, keys, table))
    return choices.points + ops.priced(options, prices) + ops.priced(traits, trait_prices)


def reply_logits(weights: Weights, turns: Turns, ops: Operations) -> Any:
    """(N, REPLIES)."""
    return turns.logits + perceptron(weights, "replies", turns.inputs, ops)


class Networks:
    """An agent's weights, ready to be run on views, with the tables that follow from them."""

    def __init__(self, weights: Weights, rules: Rules) -> None:
        self.weights, self.rules = weights, rules
        self.foresees = foresees(weights)
        # Version 1 chooses between equal splits by rounding, so its sums must keep their order.
        self.ops = SPARSE if self.foresees else NUMPY
        habits = weights if self.foresees else by_chance()
        self.board = board_table(weights, rules.target)
        keeps, throws = habits["habits.keeps"], habits["habits.throws"]
        self.odds = odds_tables(keeps, throws, self.board, rules.name)

    def point_worth(self, views: Array) -> Array:
        """(N,): the chance of winning that a point of value stands for."""
        means = mean_points_by_part(self.rules.name)
        return point_worths(views, rulebook(self.rules.name), means, self.odds)

    def describe(self, phase: Phase, views: Array) -> Choices:
        describe = describe_discards if phase is DISCARD else describe_pegging
        return describe(views, self.rules.name, self.odds)

    def evaluate(self, phase: Phase, choices: Choices) -> Any:
        return option_values(self.weights, phase.name, choices, self.ops)

    def options(self, phase: Phase, views: Array) -> Options:
        """For views that are all in one phase."""
        chunk, parts = _AT_ONCE[phase.name], []
        for first in range(0, max(len(views), 1), chunk):
            choices = self.describe(phase, views[first : first + chunk])
            parts.append(Options(choices.actions, self.evaluate(phase, choices), choices.worth))
        return (
            parts[0] if len(parts) == 1 else Options(*map(np.concatenate, zip(*parts, strict=True)))
        )

    def replies(self, lines: Array) -> Array:
        """(N, REPLIES): the chance of each, in lines where the opponent is to move."""
        logits, chunk = np.empty((len(lines), REPLIES)), _AT_ONCE[PEGGING.name]
        for first in range(0, len(lines), chunk):
            part = slice(first, first + chunk)
            turns = describe_turns(lines[part], self.rules.name, self.odds)
            logits[part] = reply_logits(self.weights, turns, self.ops)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances: Array = odds / odds.sum(axis=1, keepdims=True)
        return chances
