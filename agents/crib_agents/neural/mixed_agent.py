"""The agent that `crib train mmd` trains: a mixed policy, for any game.

For each phase, a network reads the position and puts a price on everything that an option can
bring. An option's logit is the price of what it brings, so what is learned of one card or one
throw holds for the others.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from crib_agents.neural.inputs.mmd import NO_OPTION, PHASES, describe, forced_actions, input_sizes
from crib_agents.neural.layers import (
    NUMPY,
    Shapes,
    Weights,
    hidden_sizes,
    layer_shapes,
    perceptron,
)
from crib_agents.storage import Contents
from crib_agents.stored_agent import StoredAgent, check_weights
from crib_env.cards import ACTIONS
from crib_env.engine.arrays import take
from crib_env.engine.jit import Array
from crib_env.rules import Rules, RulesLike

SHARPNESS = 4  # lets prices grow large within a short run
_CHUNK = 1024  # decisions whose arrays fit the processor's cache


def mixed_shapes(hidden: Mapping[str, Sequence[int]], rules: Rules) -> Shapes:
    """The weights' shapes, from each phase's hidden layers."""
    shapes: Shapes = {}
    for phase in ["pegging"] if rules.pegging_only else PHASES:
        position, option = input_sizes(phase, rules)
        shapes |= layer_shapes(phase, [position, *hidden[phase], option])
    return shapes


def option_logits(prices: Any, options: Any) -> Any:
    """(N, K), from the network's prices, (N, size), and the options, (N, K, size)."""
    return SHARPNESS * (prices[:, None] * options).sum(-1)


class MixedAgent(StoredAgent):
    """Samples its moves from its policy."""

    may_hang = False

    def __init__(self, weights: Weights, rules: RulesLike) -> None:
        super().__init__(rules)
        self.weights, self.trained_for = weights, self.rules

    def view_probabilities(self, views: Array) -> Array:
        chances, forced = np.zeros((len(views), ACTIONS + 1), np.float32), forced_actions(views)
        chances[np.arange(len(views)), forced] = 1  # the last column takes NO_OPTION
        deciding = np.flatnonzero(forced == NO_OPTION)
        for first in range(0, len(deciding), _CHUNK):
            chunk = deciding[first : first + _CHUNK]
            for phase, rows, made in describe(take(views, chunk), self.rules):
                prices = perceptron(self.weights, phase, made.position, NUMPY)
                logits = option_logits(prices, made.options)
                logits[made.actions == NO_OPTION] = -np.inf
                odds = np.exp(logits - logits.max(axis=1, keepdims=True))
                chances[chunk[rows, None], made.actions] = odds / odds.sum(axis=1, keepdims=True)
        return chances[:, :ACTIONS]

    def to_file(self) -> Contents:
        return Contents({}, dict(self.weights))

    @classmethod
    def from_file(cls, contents: Contents, rules: Rules) -> Self:
        hidden = {phase: hidden_sizes(contents.arrays, phase) for phase in PHASES}
        check_weights(contents.arrays, mixed_shapes(hidden, rules))
        return cls(contents.arrays, rules)
